#pragma once

#include <vector>

#include "fovea/tensor.hpp"

namespace fovea {

struct Eigenvectors {
  Tensor vectors;             ///< f32, one a row, each with its largest element positive
  std::vector<float> values;  ///< falling
};

/// The `count` largest of a symmetric matrix. The time grows with the cube of its side.
Eigenvectors largest_eigenvectors(Matrix<const float> symmetric, Index count);

/// Replaces the rows with orthonormal ones whose span holds theirs.
void orthonormalise(Matrix<float> rows);

}  // namespace fovea
