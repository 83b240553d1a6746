// Matrix products in which either side may be transposed. An element of the result does not depend
// on the other rows of the left side.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "fovea/context.hpp"

namespace fovea {

/// A borrowed matrix with any layout.
struct Strided {
  Strided(Matrix<const float> plain)
      : data(plain.data), rows(plain.rows), cols(plain.cols), row_step(plain.cols) {}
  Strided(Matrix<float> plain) : Strided(Matrix<const float>(plain)) {}

  const float* at(Index row, Index col) const { return data + row * row_step + col * col_step; }
  Strided slice(Index first, Index count) const {
    Strided part = *this;
    part.data = at(first, 0);
    part.rows = std::min(count, rows - first);
    return part;
  }

  const float* data;
  Index rows;
  Index cols;
  Index row_step;
  Index col_step = 1;
};

inline Strided transposed(Strided matrix) {
  std::swap(matrix.rows, matrix.cols);
  std::swap(matrix.row_step, matrix.col_step);
  return matrix;
}

/// Row by row, whatever the layout was.
Array<float> plain_copy(Strided rows);

/// a times b transposed
Array<float> product(Strided a, Strided b, const Context& context = {});

/// A copy of some rows, laid out to be multiplied many times.
class PackedRows {
 public:
  PackedRows() = default;
  explicit PackedRows(Strided rows);

  /// out(i, j) += a.row(i) . row(j)
  void add_products(Strided a, Matrix<float> out) const;
  /// The same, where each row of `out` starts as `offsets` or, without them, as zeros.
  void products(Strided a, Matrix<float> out, std::span<const float> offsets = {}) const;

  /// out(i, j) = |a.row(i) - row(j)|^2
  void squared_distances(Strided a, Matrix<float> out) const;

 private:
  const float* values_for(Strided a) const;

  Tensor packed_;
};

}  // namespace fovea
