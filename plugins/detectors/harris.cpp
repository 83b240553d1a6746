#include <opencv2/features2d.hpp>
#include <vector>

#include "detectors/detector.hpp"

namespace fovea {
namespace {

struct Harris : Detector {
  static constexpr About about{"detector.harris", "Harris corners, upright and of one size."};

  Param<double> quality{
      this, "quality", 0.01, "The least response, as a share of the image's best.", {1e-9, 1}};
  Param<double> spacing{
      this, "spacing", 3, "The least distance between corners, in pixels.", {0, 4096}};
  Param<int> size{this, "size", 16, "The side of each patch, in pixels.", {1, 4096}};

  std::vector<cv::KeyPoint> detect(const cv::Mat& grey) const override {
    std::vector<cv::KeyPoint> found;
    cv::GFTTDetector::create(*max_points, *quality, *spacing, 3, true)->detect(grey, found);
    for (cv::KeyPoint& point : found) point.size = static_cast<float>(*size);
    return found;
  }
};

FOVEA_NODE(Harris);

}  // namespace
}  // namespace fovea
