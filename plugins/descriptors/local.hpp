#pragma once

#include <opencv2/core.hpp>
#include <span>
#include <vector>

#include "fovea/plugin.hpp"

namespace fovea {

/// A node that gives one descriptor for each keypoint, in their order.
struct LocalDescriptor : Transform {
  Input<Image> image{this, "image", "Any depth."};
  Input<Keypoints> keypoints{this, "keypoints",
                             "From any detector, of this image or another view of it."};
  Output<Features> features{this, "features", "One for each keypoint."};

  /// `places` are within the image, which may be of any size.
  virtual Tensor describe(const Image& given, Matrix<const float> places) const = 0;
  virtual bool is_binary() const { return false; }
  virtual Index scratch_per_pixel() const { return 16; }

  void process(Item& item) const final;
};

/// As OpenCV counts pixels and angles. `class_id` is the row.
std::vector<cv::KeyPoint> opencv_keypoints(Matrix<const float> places);

/// Cuts out turned patches at any scale, without aliasing.
class PatchSampler {
 public:
  /// `pixels` is f32.
  explicit PatchSampler(const cv::Mat& pixels);

  /// Fills `patch`, which is square and has the channels of the pixels. The image's edge is
  /// repeated.
  void sample(std::span<const float> place, cv::Mat& patch) const;

 private:
  std::vector<cv::Mat> levels_;
};

}  // namespace fovea
