#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "common/ranking.hpp"
#include "evaluators/precision.hpp"

namespace fovea {
namespace {

/// The mean over the true images of the precision at their score. Equal scores rank together.
double average_precision(const std::vector<OperatingPoint>& points, double positives) {
  double sum = 0;
  double hits_before = 0;
  for (const auto& [threshold, hits, false_alarms] : points) {
    sum += (hits - hits_before) * hits / (hits + false_alarms);
    hits_before = hits;
  }
  return sum / positives;
}

struct LabelEvaluator : Reducer {
  static constexpr About about{
      "evaluator.labels",
      "For images with any number of labels: each class's average precision, not interpolated, and "
      "their mean beside that of equal scores. A skipped image's labels count as missed."};

  Input<Scores> scores{this, "scores", "Each class's scores rank the images."};
  TruthInput<Labels> truth{this, "truth", "Any number of classes for each row."};

  Rows collect(const Item& item) const override {
    const Labels labels = item[truth];
    Rows rows(ranked_labels(item.has(scores) ? item[scores].rows : Tensor(), labels,
                            std::ssize(item.classes())));
    rows.columns.push_back({"ignored", labels.ignored});
    return rows;
  }

  Report reduce(const Value& rows, const Context& context) const override {
    const Index classes = std::ssize(context.classes());
    const auto ranked = rank_by_class(rows, classes, context);
    const std::vector<Index> positives = count_classes(rows["truth.class"], classes);
    const auto ignored = rows["ignored"].values<std::uint8_t>();
    const auto total = static_cast<double>(std::count(ignored.begin(), ignored.end(), 0));
    std::vector<double> averages;
    std::vector<double> frequencies;
    std::vector<double> per_class;
    for (Index c = 0; c < classes; ++c) {
      const auto count = static_cast<double>(positives[c]);
      averages.push_back(average_precision(operating_points(ranked[c], rows), count));
      frequencies.push_back(count > 0 ? count / total : NAN);
      per_class.insert(per_class.end(), {count, averages.back()});
    }
    if (std::isnan(mean_of_defined(averages))) throw Error("no image has a label");
    using enum Report::Direction;
    return {{{"map", mean_of_defined(averages), maximize, /*is_primary=*/true},
             {"frequency_baseline", mean_of_defined(frequencies), maximize}},
            {{"per_class",
              class_names(context),
              {"items", "ap"},
              Tensor::of(std::move(per_class), {classes, 2}),
              Report::Look::brief},
             precision_curves(rows, context)}};
  }
};

FOVEA_NODE(LabelEvaluator);

}  // namespace
}  // namespace fovea
