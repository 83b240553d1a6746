#include <opencv2/features2d.hpp>
#include <vector>

#include "detectors/detector.hpp"

namespace fovea {
namespace {

struct Orb : Detector {
  static constexpr About about{
      "detector.orb", "FAST corners at eight scales, with their directions (Rublee et al., 2011)."};

  Param<int> threshold{this,
                       "threshold",
                       20,
                       "The least difference from the surrounding arc, out of 255.",
                       {1, 255}};

  std::vector<cv::KeyPoint> detect(const cv::Mat& grey) const override {
    const cv::Ptr<cv::ORB> orb = cv::ORB::create(*max_points);
    orb->setFastThreshold(*threshold);
    std::vector<cv::KeyPoint> found;
    orb->detect(grey, found);
    return found;
  }
};

FOVEA_NODE(Orb);

}  // namespace
}  // namespace fovea
