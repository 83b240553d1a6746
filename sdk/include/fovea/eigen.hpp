// Zero-copy Eigen views. A plugin that includes this finds Eigen itself.
#pragma once

#include <Eigen/Core>

#include "fovea/tensor.hpp"

namespace fovea {

template <class T>
using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class T>
Eigen::Map<const RowMajor<T>> as_eigen(Matrix<const T> matrix) {
  return {matrix.data, matrix.rows, matrix.cols};
}

template <class T>
Eigen::Map<RowMajor<T>> as_eigen(Matrix<T> matrix) {
  return {matrix.data, matrix.rows, matrix.cols};
}

}  // namespace fovea
