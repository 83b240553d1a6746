#include <array>
#include <cstdlib>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "evaluators/box_evaluator.hpp"
#include "evaluators/precision.hpp"

namespace fovea {
namespace {

struct Counts : BoxEvaluator {
  static constexpr About about{
      "evaluator.counts",
      "How far the number of reported boxes is from the number of objects: the mean absolute error "
      "for an image and a class. Difficult objects and crowds are not counted."};

  /// A row for each class that occurs in the image: its index, objects and reported boxes.
  Rows collect(const Item& item) const override {
    std::map<int, std::array<int, 2>> counts_by_class;
    for (const ExactBox& object : truth_in(item))
      counts_by_class[object.label][0] += object.is_optional() ? 0 : 1;
    for (const ExactBox& box : found_in(item))
      counts_by_class[box.label][1] += (box.flags & Boxes::below_threshold) == 0 ? 1 : 0;
    std::vector<int> cells;
    for (const auto& [label, counts] : counts_by_class) {
      if (label < std::ssize(item.classes()))
        cells.insert(cells.end(), {label, counts[0], counts[1]});
    }
    const Shape shape{std::ssize(cells) / 3, 3};
    return {{"classes.counts", Tensor::of(std::move(cells), shape)}, {"images", Tensor::scalar(1)}};
  }

  Report reduce(const Value& rows, const Context& context) const override {
    const auto counts = rows["classes.counts"].matrix<int>();
    const Index class_count = std::ssize(context.classes());
    Array<double> per_class({class_count, 3}, 0);
    for (Index i = 0; i < counts.rows; ++i) {
      const std::span<double> totals = per_class.matrix().row(counts(i, 0));
      totals[0] += counts(i, 1);
      totals[1] += counts(i, 2);
      totals[2] += std::abs(counts(i, 2) - counts(i, 1));
    }
    const auto image_count = static_cast<double>(rows["images"].rows());
    std::vector<double> errors(class_count);
    for (Index c = 0; c < class_count; ++c) errors[c] = per_class.matrix()(c, 2) /= image_count;
    return {{{"count_error", mean_of_defined(errors), Report::Direction::minimize,
              /*is_primary=*/true}},
            {{"counts",
              class_names(context),
              {"objects", "reported", "error"},
              std::move(per_class).freeze()}}};
  }
};

FOVEA_NODE(Counts);

}  // namespace
}  // namespace fovea
