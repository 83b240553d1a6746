// What PCA of vectors and PCA of local descriptors share.
#pragma once

#include <cmath>
#include <utility>

#include "common/packed_rows.hpp"
#include "common/pca.hpp"
#include "common/products.hpp"
#include "fovea/plugin.hpp"

namespace fovea {

class Projection {
 public:
  Projection(Node* node, int default_size)
      : size_{node,
              "size",
              default_size,
              "The number of components. There are fewer if the training rows vary in fewer "
              "directions.",
              {1, 4096}},
        whiten_{node, "whiten", false, "Give each component a variance of 1."} {}

  Value learn(Matrix<const float> rows, const Round& round) const {
    const Pca pca = principal_components(rows, *size_, round.seed, round);
    if (pca.axes.rows() < *size_)
      round.note(message("its ", rows.rows, " training rows vary in only ", pca.axes.rows(),
                         " directions"));
    return {"vector.pca/1", {{"mean", pca.mean}, {"axes", pca.axes}, {"variances", pca.variances}}};
  }

  /// Returns the length of the rows.
  Index restore(const Value& state) {
    state_ = state;
    mean_ = expect(state, "mean", {DType::f32}, {any_size});
    const auto axes = expect(state, "axes", {DType::f32}, {any_size, mean_.size()}).matrix<float>();
    const auto variances = expect(state, "variances", {DType::f32}, {axes.rows}).values<float>();
    Array<float> scaled({axes.rows, axes.cols}, 0);
    for (Index i = 0; i < axes.rows; ++i)
      add_scaled(*whiten_ ? 1 / std::sqrt(variances[i]) : 1, axes.row(i), scaled.matrix().row(i));
    axes_ = PackedRows(scaled.matrix());
    components_ = axes.rows;
    return axes.cols;
  }

  const Value& state() const { return state_; }

  template <class T>
  Tensor apply(Matrix<const T> rows) const {
    constexpr Index block_rows = 64;
    Array<float> out({rows.rows, components_});
    Array<float> centred({std::min(block_rows, rows.rows), rows.cols});
    for (Index first = 0; first < rows.rows; first += block_rows) {
      const Matrix<float> block = centred.matrix().slice(0, rows.rows - first);
      std::copy_n(rows.row(first).data(), block.rows * block.cols, block.data);
      for (Index row = 0; row < block.rows; ++row)
        add_scaled(-1, mean_.values<float>(), block.row(row));
      axes_.products(block, out.matrix().slice(first, block.rows));
    }
    return std::move(out).freeze();
  }

 private:
  Param<int> size_;
  Param<bool> whiten_;
  Value state_;
  Tensor mean_;
  PackedRows axes_;
  Index components_ = 0;
};

}  // namespace fovea
