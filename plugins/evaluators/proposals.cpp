#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

#include "evaluators/box_evaluator.hpp"
#include "evaluators/precision.hpp"

namespace fovea {
namespace {

struct Proposals : BoxEvaluator {
  static constexpr About about{
      "evaluator.proposals",
      "Recall and mean average best overlap of boxes, whatever their class. Both are means over "
      "classes, as in Uijlings et al. (2013). Difficult objects and crowds are left out."};

  Param<double> overlap{
      this, "overlap", 0.5, "The least IoU at which an object counts as covered.", {0.01, 1}};

  Rows collect(const Item& item) const override {
    const std::vector<ExactBox> found = found_in(item);
    std::vector<int> classes;
    std::vector<double> overlaps;
    for (const ExactBox& object : truth_in(item)) {
      if (object.is_optional()) continue;
      classes.push_back(object.label);
      double& best = overlaps.emplace_back();
      for (const ExactBox& box : found) best = std::max(best, exact_overlap(box, object));
    }
    return {{"truth.class", Tensor::of(std::move(classes))},
            {"truth.overlap", Tensor::of(std::move(overlaps))},
            {"boxes", Tensor::scalar(static_cast<double>(found.size()))}};
  }

  Report reduce(const Value& rows, const Context& context) const override {
    const Index count = std::ssize(context.classes());
    const auto classes = rows["truth.class"].values<int>();
    const auto overlaps = rows["truth.overlap"].values<double>();
    if (classes.empty()) throw Error("the data has no object to find");
    std::vector<double> recalls(count);
    std::vector<double> averages(count);
    for (std::size_t i = 0; i < classes.size(); ++i) {
      recalls[classes[i]] += overlaps[i] >= *overlap ? 1 : 0;
      averages[classes[i]] += overlaps[i];
    }
    const std::vector<Index> totals = count_classes(rows["truth.class"], count);
    std::vector<double> per_class;
    for (Index c = 0; c < count; ++c) {
      const auto objects = static_cast<double>(totals[c]);
      per_class.insert(per_class.end(), {objects, recalls[c] /= objects, averages[c] /= objects});
    }
    using enum Report::Direction;
    return {{{"recall", mean_of_defined(recalls), maximize, /*is_primary=*/true},
             {"mabo", mean_of_defined(averages), maximize},
             {"boxes_per_image", mean_of_defined(rows["boxes"].values<double>()), minimize}},
            {{"per_class",
              class_names(context),
              {"objects", "recall", "abo"},
              Tensor::of(std::move(per_class), {count, 3})}}};
  }
};

FOVEA_NODE(Proposals);

}  // namespace
}  // namespace fovea
