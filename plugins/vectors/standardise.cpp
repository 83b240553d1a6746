#include <cmath>
#include <utility>

#include "common/moments.hpp"
#include "vectors/learnt_map.hpp"

namespace fovea {
namespace {

struct Standardise : LearntMap {
  static constexpr About about{"vector.standardise",
                               "Gives each value a mean of 0 and a deviation of 1 over the "
                               "training rows. A value that never changed is only centred."};

  Value learn(Matrix<const float> rows, const Round& /*round*/) const override {
    Moments moments = moments_of(rows);
    for (float& variance : moments.variances)
      variance = variance > 1e-30F ? 1 / std::sqrt(variance) : 1;
    return {"vector.standardise/1",
            {{"means", Tensor::of(std::move(moments.means))},
             {"factors", Tensor::of(std::move(moments.variances))}}};
  }

  void restore(const Value& state) override {
    means = expect(state, "means", {DType::f32}, {any_size});
    length = means.size();
    factors = expect(state, "factors", {DType::f32}, {length});
  }

  Tensor apply(Matrix<const float> rows) const override {
    const auto mean = means.values<float>();
    const auto factor = factors.values<float>();
    Array<float> out({rows.rows, length});
    for (Index row = 0; row < rows.rows; ++row) {
      for (Index k = 0; k < length; ++k)
        out[row * length + k] = (rows(row, k) - mean[k]) * factor[k];
    }
    return std::move(out).freeze();
  }

  Tensor means;
  Tensor factors;
};

FOVEA_NODE(Standardise);

}  // namespace
}  // namespace fovea
