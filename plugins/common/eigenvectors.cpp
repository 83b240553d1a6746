#include "common/eigenvectors.hpp"

#include <Eigen/Eigenvalues>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "common/products.hpp"
#include "common/vectors.hpp"
#include "fovea/eigen.hpp"

namespace fovea {

Eigenvectors largest_eigenvectors(Matrix<const float> symmetric, Index count) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(as_eigen(symmetric).cast<double>());
  if (solver.info() != Eigen::Success) throw Error("the eigenvectors could not be found");
  Array<float> vectors({count, symmetric.rows});
  std::vector<float> values(count);
  for (Index i = 0; i < count; ++i) {
    const Index column = symmetric.rows - 1 - i;
    const double* vector = &solver.eigenvectors()(0, column);
    const double largest =
        *std::max_element(vector, vector + symmetric.rows,
                          [](double a, double b) { return std::abs(a) < std::abs(b); });
    for (Index k = 0; k < symmetric.rows; ++k)
      vectors.matrix()(i, k) = static_cast<float>(largest < 0 ? -vector[k] : vector[k]);
    values[i] = static_cast<float>(solver.eigenvalues()[column]);
  }
  return {std::move(vectors).freeze(), std::move(values)};
}

// Gram-Schmidt twice over, which is as accurate as Householder's method. A row that the earlier
// ones already span becomes zeros.
void orthonormalise(Matrix<float> rows) {
  for (Index i = 0; i < rows.rows; ++i) {
    const std::span<float> row = rows.row(i);
    float left = 0;
    for (int sweep = 0; sweep < 2; ++sweep) {
      normalise_l2(row);
      for (Index j = 0; j < i; ++j) add_scaled(-dot(row, rows.row(j)), rows.row(j), row);
      left = dot(row, row);
    }
    if (left < 0.25F) std::fill(row.begin(), row.end(), 0.0F);
    normalise_l2(row);
  }
}

}  // namespace fovea
