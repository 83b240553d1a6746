#include <opencv2/features2d.hpp>
#include <vector>

#include "detectors/detector.hpp"

namespace fovea {
namespace {

struct DifferenceOfGaussians : Detector {
  static constexpr About about{
      "detector.dog",
      "Lowe's blobs: extremes of the difference of Gaussians, with their scale and direction. It "
      "takes 240 bytes a pixel, and refuses over 8 megapixels."};

  Param<double> contrast{this, "contrast", 0.04, "Lower finds fainter blobs.", {0, 1}};
  Param<double> elongation{this,
                           "elongation",
                           10,
                           "The greatest ratio of a blob's curvatures; higher admits edges.",
                           {1, 1000}};

  Index scratch_per_pixel() const override { return 240; }

  std::vector<cv::KeyPoint> detect(const cv::Mat& grey) const override {
    if (grey.total() > 8'000'000) throw Error("the image has over 8 megapixels; shrink it first");
    std::vector<cv::KeyPoint> found;
    cv::SIFT::create(0, 3, *contrast, *elongation)->detect(grey, found);
    for (cv::KeyPoint& point : found) point.size *= sift_patch_per_size;
    return found;
  }
};

FOVEA_NODE(DifferenceOfGaussians);

}  // namespace
}  // namespace fovea
