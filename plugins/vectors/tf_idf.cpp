#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "vectors/learnt_map.hpp"

namespace fovea {
namespace {

struct TfIdf : LearntMap {
  static constexpr About about{"vector.tf_idf",
                               "Weights each word of a histogram by its rarity, 1 + log((1 + rows) "
                               "/ (1 + rows that have it)), and brings the result to unit length."};

  Value learn(Matrix<const float> rows, const Round& /*round*/) const override {
    std::vector<float> rarities(rows.cols);
    for (Index row = 0; row < rows.rows; ++row) {
      require_not_negative(rows.row(row), "tf-idf");
      for (Index k = 0; k < rows.cols; ++k) rarities[k] += rows(row, k) > 0 ? 1.0F : 0.0F;
    }
    for (float& count : rarities)
      count = 1 + std::log(static_cast<float>(1 + rows.rows) / (1 + count));
    return {"vector.tf_idf/1", {{"weights", Tensor::of(std::move(rarities))}}};
  }

  void restore(const Value& state) override {
    weights = expect(state, "weights", {DType::f32}, {any_size});
    length = weights.size();
  }

  Tensor apply(Matrix<const float> rows) const override {
    Array<float> out({rows.rows, length});
    for (Index row = 0; row < rows.rows; ++row) {
      std::transform(rows.row(row).begin(), rows.row(row).end(), weights.values<float>().begin(),
                     out.matrix().row(row).begin(), std::multiplies());
      normalise_l2(out.matrix().row(row));
    }
    return std::move(out).freeze();
  }

  Tensor weights;
};

FOVEA_NODE(TfIdf);

}  // namespace
}  // namespace fovea
