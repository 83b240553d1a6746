// VLFeat as an independent reference, for the tests and the benchmarks.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <opencv2/imgproc.hpp>
#include <span>
#include <vector>

#include "fovea/coding.hpp"
#include "fovea/opencv.hpp"

extern "C" {
#include <vl/dsift.h>
#include <vl/fisher.h>
#include <vl/gmm.h>
#include <vl/hog.h>
#include <vl/homkermap.h>
#include <vl/vlad.h>
}

namespace fovea::vlfeat {

using DenseSift = std::unique_ptr<VlDsiftFilter, decltype(&vl_dsift_delete)>;

inline cv::Mat smoothed(const Tensor& grey, int bin_size) {
  cv::Mat smooth;
  cv::GaussianBlur(as_mat(grey), smooth, {}, bin_size / 6.0);
  return smooth;
}

/// One scale of PHOW, with the fast flat window.
inline DenseSift dense_sift(const cv::Mat& smooth, int step, int bin_size, int largest_bin) {
  DenseSift filter(vl_dsift_new_basic(smooth.cols, smooth.rows, step, bin_size), vl_dsift_delete);
  const int offset = 3 * (largest_bin - bin_size) / 2;
  vl_dsift_set_bounds(filter.get(), offset, offset, smooth.cols - 1, smooth.rows - 1);
  vl_dsift_set_flat_window(filter.get(), VL_TRUE);
  vl_dsift_set_window_size(filter.get(), 1.5);
  if (vl_dsift_get_keypoint_num(filter.get()) > 0)
    vl_dsift_process(filter.get(), smooth.ptr<float>());
  return filter;
}

/// Channels x height x width, from 0 to 1, as VLFeat takes colour.
inline std::vector<float> planes_of(const Image& image) {
  const auto bytes = image.pixels.values<std::uint8_t>();
  const Index area = image.width() * image.height();
  std::vector<float> planes(bytes.size());
  for (Index i = 0; i < std::ssize(bytes); ++i)
    planes[i % image.channels() * area + i / image.channels()] = bytes[i] / 255.0F;
  return planes;
}

/// 31 x rows x columns.
inline std::vector<float> hog(const std::vector<float>& planes, const Image& image, int cell_size) {
  const std::unique_ptr<VlHog, decltype(&vl_hog_delete)> hog(
      vl_hog_new(VlHogVariantUoctti, 9, VL_FALSE), vl_hog_delete);
  vl_hog_put_image(hog.get(), planes.data(), image.width(), image.height(), image.channels(),
                   cell_size);
  std::vector<float> cells(31 * vl_hog_get_width(hog.get()) * vl_hog_get_height(hog.get()));
  vl_hog_extract(hog.get(), cells.data());
  return cells;
}

class KernelMap {
 public:
  KernelMap(VlHomogeneousKernelType kernel, int order, double gamma)
      : expansion_(2 * order + 1),
        map_(vl_homogeneouskernelmap_new(kernel, gamma, order, -1,
                                         VlHomogeneousKernelMapWindowRectangular),
             vl_homogeneouskernelmap_delete) {}

  std::vector<float> apply(std::span<const float> values) const {
    std::vector<float> features(values.size() * expansion_);
    for (std::size_t i = 0; i < values.size(); ++i)
      vl_homogeneouskernelmap_evaluate_f(map_.get(), &features[i * expansion_], 1, values[i]);
    return features;
  }

 private:
  int expansion_;
  std::unique_ptr<VlHomogeneousKernelMap, decltype(&vl_homogeneouskernelmap_delete)> map_;
};

inline std::vector<float> fisher(const Tensor& points, const Gaussians& mixture, int flags) {
  std::vector<float> vector(2 * mixture.means.size());
  vl_fisher_encode(vector.data(), VL_TYPE_FLOAT, mixture.means.bytes().data(), points.cols(),
                   mixture.means.rows(), mixture.variances.bytes().data(),
                   mixture.priors.bytes().data(), points.bytes().data(), points.rows(), flags);
  return vector;
}

inline std::vector<float> vlad(const Tensor& points, const Tensor& centres,
                               std::span<const int> ids, int flags) {
  std::vector<float> assignments(points.rows() * centres.rows());
  for (Index row = 0; row < points.rows(); ++row) assignments[row * centres.rows() + ids[row]] = 1;
  std::vector<float> vector(centres.size());
  vl_vlad_encode(vector.data(), VL_TYPE_FLOAT, centres.bytes().data(), points.cols(),
                 centres.rows(), points.bytes().data(), points.rows(), assignments.data(), flags);
  return vector;
}

template <class A, class B>
double cosine(const A* a, const B* b, Index length) {
  double ab = 0;
  double aa = 0;
  double bb = 0;
  for (Index i = 0; i < length; ++i) {
    ab += 1.0 * a[i] * b[i];
    aa += 1.0 * a[i] * a[i];
    bb += 1.0 * b[i] * b[i];
  }
  return aa == 0 || bb == 0 ? (aa == bb ? 1 : 0) : ab / std::sqrt(aa * bb);
}

}  // namespace fovea::vlfeat
