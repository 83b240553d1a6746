#include "common/ridge.hpp"

#include <Eigen/Cholesky>

#include <cfloat>
#include <span>
#include <utility>

#include "common/products.hpp"
#include "fovea/eigen.hpp"

namespace fovea {

Ridge ridge_regression(Matrix<const float> vectors, Matrix<const float> targets, double penalty) {
  const Eigen::RowVectorXf mean = as_eigen(vectors).colwise().mean();
  const Eigen::RowVectorXf target_mean = as_eigen(targets).colwise().mean();
  Array<float> centred({vectors.rows, vectors.cols});
  as_eigen(centred.matrix()) = as_eigen(vectors).rowwise() - mean;
  Array<float> products({vectors.rows, vectors.rows});
  dot_products(centred.matrix(), centred.matrix(), products.matrix());

  Eigen::MatrixXf gram = as_eigen(products.matrix());
  gram.diagonal().array() += static_cast<float>(penalty) * gram.diagonal().mean() + FLT_EPSILON;
  Eigen::MatrixXf shares = as_eigen(targets).rowwise() - target_mean;
  gram.llt().solveInPlace(shares);

  Array<float> weights({targets.cols, vectors.cols}, 0);
  Array<float> offsets({targets.cols});
  for (Index t = 0; t < targets.cols; ++t) {
    const std::span<float> row = weights.matrix().row(t);
    for (Index i = 0; i < vectors.rows; ++i) add_scaled(shares(i, t), centred.matrix().row(i), row);
    offsets[t] = target_mean(t) - dot(row, {mean.data(), row.size()});
  }
  return {std::move(weights).freeze(), std::move(offsets).freeze()};
}

}  // namespace fovea
