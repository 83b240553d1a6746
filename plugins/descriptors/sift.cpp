#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opencv2/features2d.hpp>
#include <vector>

#include "common/pictures.hpp"
#include "descriptors/local.hpp"

namespace fovea {
namespace {

constexpr int layers = 3;

// OpenCV 4.6 writes past its buffers for a smaller keypoint, or on a smaller level.
constexpr float least_size = 1.5F;
constexpr int least_side = 16;

/// Names the level whose blur suits the keypoint, as OpenCV's own detector would have.
void choose_level(cv::KeyPoint& point, int top_octave) {
  point.size = std::max(point.size / sift_patch_per_size, least_size);
  const int step = std::clamp(cvRound(layers * std::log2(point.size / 3.2F)), -layers,
                              layers * (top_octave + 1));
  const int octave = step > 0 ? (step - 1) / layers : -1;
  point.octave = (octave & 255) | (step - layers * octave) << 8;
}

struct Sift : LocalDescriptor {
  static constexpr About about{"descriptor.sift",
                               "Lowe's descriptor of 128 bytes at any keypoints, by OpenCV. On a "
                               "grid, descriptor.dense_sift is far faster."};

  Index scratch_per_pixel() const override { return 128; }

  Tensor describe(const Image& given, Matrix<const float> places) const override {
    if (places.rows == 0) return Array<std::uint8_t>({0, 128}).freeze();
    cv::Mat grey = grey_bytes(given, least_side);
    std::vector<cv::KeyPoint> points = opencv_keypoints(places);
    for (cv::KeyPoint& point : points)
      choose_level(point, std::ilogb(std::min(grey.rows, grey.cols) / least_side));
    cv::Mat descriptors;
    cv::SIFT::create(0, layers, 0.04, 10, 1.6, CV_8U)->compute(grey, points, descriptors);
    return as_tensor(descriptors).reshaped({places.rows, 128});
  }
};

FOVEA_NODE(Sift);

}  // namespace
}  // namespace fovea
