// Zero-copy views between tensors and cv::Mat. A plugin that includes this links OpenCV itself.
#pragma once

#include <array>
#include <cstddef>
#include <opencv2/core/mat.hpp>

#include "fovea/image.hpp"

namespace fovea {

/// A view of rows x columns x channels. Do not write to it, nor keep it longer than the tensor.
inline cv::Mat as_mat(const Tensor& tensor) {
  const int depth = std::array{CV_8U, CV_16U, CV_32S, -1, CV_32F, CV_64F}.at(
      static_cast<std::size_t>(tensor.dtype()));
  const Shape& shape = tensor.shape();
  if (depth < 0 || shape.rank() > 3) throw Error("cv::Mat cannot hold i64 elements or four axes");
  return {static_cast<int>(shape[0]), static_cast<int>(shape[1]),
          CV_MAKETYPE(depth, static_cast<int>(shape[2])), const_cast<char*>(tensor.bytes().data())};
}

inline DType dtype_of(const cv::Mat& mat) {
  switch (mat.depth()) {
    case CV_8U:
      return DType::u8;
    case CV_16U:
      return DType::u16;
    case CV_32S:
      return DType::i32;
    case CV_32F:
      return DType::f32;
    case CV_64F:
      return DType::f64;
    default:
      throw Error("tensors hold no signed 8-bit, signed 16-bit or half-float elements");
  }
}

/// A tensor of rows x columns x channels. It shares the memory of a continuous matrix that owns
/// its data, so do not write to that afterwards; any other is copied.
inline Tensor as_tensor(const cv::Mat& mat) {
  const cv::Mat owned = mat.u != nullptr && mat.isContinuous() ? mat : mat.clone();
  return Tensor::view(dtype_of(mat), {mat.rows, mat.cols, mat.channels()}, owned.data, owned);
}

}  // namespace fovea
