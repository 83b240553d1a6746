#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "common/products.hpp"
#include "common/ridge.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// The shift of the centre in units of the box, and the logarithms of the change in size.
using Change = std::array<float, 4>;

Change change_between(const Box& from, const Box& to) {
  return {(to.x1 + to.x2 - from.x1 - from.x2) / (2 * from.width()),
          (to.y1 + to.y2 - from.y1 - from.y2) / (2 * from.height()),
          std::log(to.width() / from.width()), std::log(to.height() / from.height())};
}

Box changed(const Box& box, Change change) {
  for (float& part : change) part = std::clamp(part, -1.0F, 1.0F);
  const float x = (box.x1 + box.x2) / 2 + change[0] * box.width();
  const float y = (box.y1 + box.y2) / 2 + change[1] * box.height();
  const float half_width = box.width() * std::exp(change[2]) / 2;
  const float half_height = box.height() * std::exp(change[3]) / 2;
  return {x - half_width, y - half_height, x + half_width, y + half_height};
}

struct Regress : Estimator {
  static constexpr About about{"boxes.regress",
                               "Moves each detection nearer to its object, by a linear model for "
                               "each class (Girshick et al., 2014)."};

  Input<Boxes> detections{this, "boxes", "From boxes.from_scores, before or after suppression."};
  Input<Vectors> vectors{this, "vectors", "Those that the boxes were scored by."};
  FitInput<Boxes> truth{this, "truth", "The objects."};
  Output<Boxes> moved{this, "boxes", "A class without examples stays as it is."};
  Param<double> overlap{
      this, "overlap", 0.5, "Learn from regions with at least this IoU with an object.", {0.1, 1}};
  Param<double> penalty{this, "penalty", 1, "Higher moves boxes less.", {1e-4, 1e6}};
  Param<int> samples{this, "samples", 2000, "The most examples for a class.", {10, 20'000}};

  Pass first_pass() const override { return {.limits = {{*samples, true}}}; }

  Rows collect(const Item& item) const override {
    const Vectors given = item[vectors];
    const std::vector<Box> regions = boxes_of(given.regions);
    const std::vector<TruthBox> objects = truth_in(item[truth], given.regions.frame);
    std::vector<Index> chosen;
    std::vector<int> classes;
    std::vector<float> lots;
    std::vector<float> changes;
    Random random(item.seed());
    for (Index i = 0; i < std::ssize(regions); ++i) {
      const TruthMatch match = match_truth(regions[i], objects);
      if (match.overlap < *overlap) continue;
      chosen.push_back(i);
      classes.push_back(match.best->label);
      lots.push_back(static_cast<float>(random.uniform()));
      for (const float part : change_between(regions[i], match.best->box)) changes.push_back(part);
    }
    return {{"vectors", given.rows.select(chosen)},
            {"changes", Tensor::of(std::move(changes), {std::ssize(chosen), 4})},
            {"group", Tensor::of(std::move(classes))},
            {"score", Tensor::of(std::move(lots))}};
  }

  Fit update(const Round& round) const override {
    const Index classes = std::ssize(round.classes());
    const Tensor all = round.rows["vectors"];
    std::vector<std::vector<Index>> members(classes);
    for (Index row = 0; row < all.rows(); ++row)
      members.at(round.rows["group"].values<int>()[row]).push_back(row);
    Array<float> fitted({classes, 4, all.cols()}, 0);
    Array<float> shifts({classes, 4}, 0);
    round.parallel_for(classes, [&](Index c) {
      if (members[c].empty()) return;
      const Ridge ridge =
          ridge_regression(all.select(members[c]).matrix<float>(),
                           round.rows["changes"].select(members[c]).matrix<float>(), *penalty);
      std::copy_n(ridge.weights.values<float>().data(), ridge.weights.size(),
                  &fitted[c * 4 * all.cols()]);
      std::copy_n(ridge.offsets.values<float>().data(), 4, &shifts[c * 4]);
    });
    return {Value("boxes.regress/1", {{"weights", std::move(fitted).freeze()},
                                      {"offsets", std::move(shifts).freeze()}})};
  }

  void restore(const Value& state) override {
    const Tensor stacked = expect(state, "weights", {DType::f32}, {any_size, 4, any_size});
    weights = stacked.reshaped({4 * stacked.rows(), stacked.shape()[2]});
    offsets = expect(state, "offsets", {DType::f32}, {stacked.rows(), 4});
  }

  void process(Item& item) const override {
    Boxes found = item[detections];
    const Vectors given = item[vectors];
    const std::vector<int> classes = classes_of(found);
    std::vector<Box> boxes = boxes_of(found.regions);
    for (Index i = 0; i < found.size(); ++i) {
      const Index row = found.origins ? found.origins.values<int>()[i] : -1;
      if (row < 0 || row >= given.rows.rows() || classes[i] < 0 || classes[i] >= offsets.rows() ||
          given.rows.cols() != weights.cols()) {
        throw Error("the boxes did not come from vectors like those it was fitted on");
      }
      Change change{};
      for (int k = 0; k < 4; ++k)
        change[k] = dot(weights.matrix<float>().row(4 * classes[i] + k), given.matrix().row(row)) +
                    offsets.matrix<float>()(classes[i], k);
      boxes[i] = changed(boxes[i], change).clipped(found.regions.frame);
    }
    found.regions = regions_of(boxes, found.regions.frame);
    item.set(moved, found);
  }

  Tensor weights;
  Tensor offsets;
};

FOVEA_NODE(Regress);

}  // namespace
}  // namespace fovea
