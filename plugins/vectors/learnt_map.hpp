#pragma once

#include <span>

#include "common/batch.hpp"
#include "fovea/plugin.hpp"

namespace fovea {

/// An estimator that learns, without labels, to turn each vector into another.
struct LearntMap : Estimator {
  Input<Vectors> input{this, "vectors", "One row for the image, or one for each box."};
  Output<Vectors> output{this, "vectors", "One for each row."};
  Param<int> samples{this, "samples", 100'000, "Learn from at most this many rows.", {.min = 2}};

  /// Returns the state.
  virtual Value learn(Matrix<const float> rows, const Round& round) const = 0;
  /// The rows have `length` columns, which `restore` sets.
  virtual Tensor apply(Matrix<const float> rows) const = 0;

  Pass first_pass() const final { return {.items = *samples, .limits = {{.count = *samples}}}; }
  Rows collect(const Item& item) const final { return {{"vectors", finite(item[input].rows)}}; }
  Fit update(const Round& round) const final {
    if (round.rows["vectors"].size() == 0)
      throw Error("the vectors are empty; are the images too small for the descriptor?");
    return {learn(round.rows["vectors"].matrix<float>(), round)};
  }
  void process(Item& item) const final {
    const Vectors given = item[input];
    require_length(finite(given.rows), length);
    item.set(output, {apply({given.matrix().data, given.rows.rows(), length}), given.regions});
  }
  void process_batch(std::span<Item> items) const final {
    const Batch all(items, length, [&](const Item& item) { return item[input]; });
    all.deal(apply(finite(all.rows()).matrix<float>()), items, output);
  }

  Index length = 0;
};

}  // namespace fovea
