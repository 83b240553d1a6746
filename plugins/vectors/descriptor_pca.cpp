#include <cstdint>

#include "common/vectors.hpp"
#include "vectors/projection.hpp"

namespace fovea {
namespace {

struct DescriptorPca : Estimator {
  static constexpr About about{"descriptor.pca",
                               "Shortens local descriptors to their principal components."};

  Input<Features> input{this, "features", "Of any length."};
  Output<Features> output{this, "features", "Floats, at the same places."};
  Projection projection{this, 64};
  Param<int> images{
      this, "images", 100, "Learn from this many training images, or 0 for all.", {.min = 0}};
  Param<int> samples{
      this, "samples", 100'000, "Learn from this many of their descriptors.", {.min = 2}};

  Pass first_pass() const override { return {.items = *images, .limits = {{.count = *samples}}}; }
  Rows collect(const Item& item) const override {
    return {{"descriptors", finite(item[input].magnitudes())}};
  }
  Fit update(const Round& round) const override {
    return {projection.learn(as_floats(round.rows["descriptors"]).matrix<float>(), round)};
  }
  void restore(const Value& state) override { length = projection.restore(state); }

  void process(Item& item) const override {
    const Features given = item[input];
    const Tensor rows = given.magnitudes();
    require_length(rows, length);
    item.set(output, {rows.dtype() == DType::u8 ? projection.apply(rows.matrix<std::uint8_t>())
                                                : projection.apply(rows.matrix<float>()),
                      given.places, given.frame});
  }

  Index length = 0;
};

FOVEA_NODE(DescriptorPca);

}  // namespace
}  // namespace fovea
