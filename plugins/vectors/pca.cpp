#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "common/weight_pictures.hpp"
#include "vectors/learnt_map.hpp"
#include "vectors/projection.hpp"

namespace fovea {
namespace {

struct VectorPca : LearntMap {
  static constexpr About about{"vector.pca", "Shortens vectors to their principal components.", 24};

  Projection projection{this, 100};

  Value learn(Matrix<const float> rows, const Round& round) const override {
    return projection.learn(rows, round);
  }
  void restore(const Value& state) override { length = projection.restore(state); }
  Tensor apply(Matrix<const float> rows) const override { return projection.apply(rows); }

  Report illustrate(const Item& item) const override {
    constexpr Index most_shown = 23;
    const Value& state = projection.state();
    std::vector<std::string> captions;
    for (Index i = 0; i < std::min(most_shown, state["axes"].rows()); ++i)
      captions.push_back(message("axis ", i + 1));
    Report report;
    add_weight_pictures(report, "principal axes", std::array<std::string, 1>{"mean"},
                        state["mean"].reshaped({1, length}).matrix<float>(), item[input].layout);
    add_weight_pictures(report, "principal axes", captions, state["axes"].matrix<float>(),
                        item[input].layout);
    return report;
  }
};

FOVEA_NODE(VectorPca);

}  // namespace
}  // namespace fovea
