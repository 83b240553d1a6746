#include <opencv2/features2d.hpp>
#include <vector>

#include "detectors/detector.hpp"

namespace fovea {
namespace {

struct Fast : Detector {
  static constexpr About about{
      "detector.fast", "FAST corners (Rosten and Drummond, 2006), upright and of one size."};

  Param<int> threshold{this,
                       "threshold",
                       20,
                       "The least difference from the surrounding arc, out of 255.",
                       {1, 255}};
  Param<int> size{this, "size", 16, "The side of each patch, in pixels.", {1, 4096}};

  std::vector<cv::KeyPoint> detect(const cv::Mat& grey) const override {
    std::vector<cv::KeyPoint> found;
    cv::FAST(grey, found, *threshold);
    for (cv::KeyPoint& point : found) point.size = static_cast<float>(*size);
    return found;
  }
};

FOVEA_NODE(Fast);

}  // namespace
}  // namespace fovea
