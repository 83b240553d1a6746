#pragma once

#include "fovea/tensor.hpp"

namespace fovea {

struct Ridge {
  Tensor weights;  ///< f32, targets x length
  Tensor offsets;  ///< f32, targets
};

/// Least squares with a free offset. The penalty on the weights is `penalty` times the mean squared
/// distance of the vectors from their mean, so it does not depend on their scale. It is solved in
/// the dual, so the cost grows with the cube of the examples and only linearly with their length.
Ridge ridge_regression(Matrix<const float> vectors, Matrix<const float> targets, double penalty);

}  // namespace fovea
