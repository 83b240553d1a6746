#include <array>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "common/ranking.hpp"
#include "fovea/plugin.hpp"
#include "inspection/good_class.hpp"

namespace fovea {
namespace {

struct InspectionEvaluator : Reducer {
  static constexpr About about{
      "evaluator.inspection",
      "Good parts against all others: ROC AUC, the equal error rate and the accuracy, with the "
      "share of each class that was rejected. A skipped image counts as wrong."};

  Input<Scores> scores{this, "scores", "A part passes if the good class scores at least 0."};
  TruthInput<Labels> truth{this, "truth", "The image's class."};
  GoodClass good{this};

  Rows collect(const Item& item) const override {
    const int column = good.in(item);
    const bool is_scored = item.has(scores) && item[scores].rows.size() > column;
    return {{"badness", Tensor::scalar(is_scored ? -item[scores].matrix()(0, column) : NAN)},
            {"class", Tensor::scalar(first_class(item[truth]))}};
  }

  Report reduce(const Value& rows, const Context& context) const override {
    const int good_class = good.in(context);
    const Index classes = std::ssize(context.classes());
    std::vector<std::pair<float, bool>> scored;
    std::array<double, 2> totals{};
    Array<double> per_class({classes, 2}, 0);
    double right = 0;
    for (Index i = 0; i < rows["class"].rows(); ++i) {
      const int label = rows["class"].values<int>()[i];
      if (label < 0) continue;
      const auto [badness, is_defect] =
          scored.emplace_back(rows["badness"].values<float>()[i], label != good_class);
      const bool is_right = is_defect ? badness > 0 : badness <= 0;
      ++totals[is_defect ? 1 : 0];
      right += is_right ? 1 : 0;
      ++per_class.matrix()(label, 0);
      per_class.matrix()(label, 1) += is_right == is_defect ? 1 : 0;
    }
    for (Index c = 0; c < classes; ++c) per_class.matrix()(c, 1) /= per_class.matrix()(c, 0);
    Report report = totals[0] > 0 && totals[1] > 0
                        ? Roc::of(scored, totals[1], totals[0]).report("defect")
                        : Report();
    report.metrics.push_back({"accuracy", right / (totals[0] + totals[1]),
                              Report::Direction::maximize, /*is_primary=*/report.metrics.empty()});
    report.tables.push_back({"per_class",
                             {context.classes().begin(), context.classes().end()},
                             {"items", "share_rejected"},
                             std::move(per_class).freeze(),
                             Report::Look::brief});
    return report;
  }
};

FOVEA_NODE(InspectionEvaluator);

}  // namespace
}  // namespace fovea
