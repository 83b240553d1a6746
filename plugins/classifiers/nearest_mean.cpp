#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "common/classifier.hpp"
#include "common/moments.hpp"
#include "common/packed_rows.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct NearestMean : Classifier {
  static constexpr About about{
      "classifier.nearest_mean",
      "The class whose mean vector is nearest. It needs no tuning and one example is enough. A "
      "score is how much nearer the class's mean is than that of any other.",
      24};

  Param<bool> cosine{this, "cosine", false,
                     "Compare directions: bring vectors and means to unit length."};

  /// With `cosine`, a copy at unit length.
  Tensor prepared(Matrix<const float> rows) const {
    Array<float> copy = plain_copy(rows);
    for (Index row = 0; row < rows.rows && *cosine; ++row) normalise_l2(copy.matrix().row(row));
    return std::move(copy).freeze();
  }

  Value train(const Examples& examples, const Round& round) const override {
    const Tensor rows = *cosine ? prepared(examples.vectors) : round.rows["vectors"];
    Array<float> found({examples.members.cols, rows.cols()});
    Array<std::uint8_t> has_mean({examples.members.cols}, 0);
    const auto members = rows_by_class(examples);
    round.parallel_for(examples.members.cols, [&](Index c) {
      has_mean[c] = members[c].empty() ? 0 : 1;
      std::copy_n(moments_of(rows.matrix<float>(), examples.weights, members[c]).means.begin(),
                  rows.cols(), &found.matrix()(c, 0));
    });
    round.conclude(true, "solved directly");
    return {"classifier.nearest_mean/1",
            {{"means", prepared(found.matrix())}, {"known", std::move(has_mean).freeze()}}};
  }

  void restore(const Value& state) override {
    const Tensor means = expect(state, "means", {DType::f32}, {any_size, any_size});
    known = expect(state, "known", {DType::u8}, {means.rows()});
    packed = PackedRows(means.matrix<float>());
    length = means.cols();
    class_count = means.rows();
  }

  void score(Matrix<const float> rows, Matrix<float> out) const override {
    constexpr float far = 1e19F;
    const auto has_mean = known.values<std::uint8_t>();
    packed.squared_distances(*cosine ? prepared(rows).matrix<float>() : rows, out);
    for (float& distance : std::span(out.data, out.rows * out.cols)) distance = std::sqrt(distance);
    for (Index row = 0; row < out.rows; ++row) {
      float nearest = far;
      float second = far;
      for (Index c = 0; c < class_count; ++c) {
        if (has_mean[c] == 0) out(row, c) = far;
        if (out(row, c) >= second) continue;
        second = std::max(nearest, out(row, c));
        nearest = std::min(nearest, out(row, c));
      }
      if (second == far) second = 0;  // there is no other class
      for (float& distance : out.row(row))
        distance = (distance == nearest ? second : nearest) - distance;
    }
  }

  PackedRows packed;
  Tensor known;
};

FOVEA_NODE(NearestMean);

}  // namespace
}  // namespace fovea
