#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "evaluators/confusion.hpp"
#include "evaluators/precision.hpp"

namespace fovea {
namespace {

/// Curves need every score of every image.
constexpr Index most_classes_for_curves = 20;

/// What became of one row. It has no prediction and no rank when the image failed.
struct Outcome {
  static constexpr int none = -1;

  int truth = 0;
  int predicted = none;
  int rank = none;  ///< of the true class, from 0; none also when the model lacks that class
};

Outcome judge(std::span<const float> scores, int truth) {
  if (scores.empty() ||
      std::any_of(scores.begin(), scores.end(), [](float score) { return std::isnan(score); }))
    return {truth};
  Outcome outcome{
      truth, static_cast<int>(std::max_element(scores.begin(), scores.end()) - scores.begin())};
  if (truth >= std::ssize(scores)) return outcome;
  outcome.rank = 0;
  for (int c = 0; c < std::ssize(scores); ++c) {
    if (scores[c] > scores[truth] || (scores[c] == scores[truth] && c < truth)) ++outcome.rank;
  }
  return outcome;
}

/// The answer "unknown" is right for a class that the model lacks, and for no other.
Outcome judge_unknown(Index known_classes, int truth) {
  return truth >= known_classes ? Outcome{truth, truth, 0} : Outcome{truth};
}

Report summarise(Matrix<const int> outcomes, const std::vector<std::string>& classes) {
  const Index count = std::ssize(classes);
  ConfusionCounts confusion;
  std::vector<double> actual(count);
  std::vector<double> predicted(count + 1);
  double in_top5 = 0;
  for (Index row = 0; row < outcomes.rows; ++row) {
    const Outcome outcome{outcomes(row, 0), outcomes(row, 1), outcomes(row, 2)};
    const Index column = outcome.predicted == Outcome::none ? count : outcome.predicted;
    ++confusion[{outcome.truth, column}];
    ++actual[outcome.truth];
    ++predicted[column];
    if (outcome.rank != Outcome::none && outcome.rank < 5) ++in_top5;
  }
  std::vector<double> per_class;
  double correct = 0;
  double recalls = 0;
  double present = 0;
  for (Index c = 0; c < count; ++c) {
    const auto diagonal = confusion.find({c, c});
    const double hits = diagonal == confusion.end() ? 0 : diagonal->second;
    per_class.insert(per_class.end(), {actual[c], hits / actual[c], hits / predicted[c],
                                       2 * hits / (actual[c] + predicted[c])});
    correct += hits;
    if (actual[c] == 0) continue;
    recalls += hits / actual[c];
    ++present;
  }
  const auto total = static_cast<double>(outcomes.rows);
  using enum Report::Direction;
  return {
      {{"accuracy", correct / total, maximize},
       {"mean_class_accuracy", recalls / present, maximize, /*is_primary=*/true},
       {"top5_accuracy", in_top5 / total, maximize},
       {"majority_baseline", *std::max_element(actual.begin(), actual.end()) / total, maximize}},
      {{"per_class",
        classes,
        {"items", "recall", "precision", "f1"},
        Tensor::of(std::move(per_class), {count, 4})},
       make_confusion_table(confusion, classes)}};
}

void add_roc(const Value& rows, double wanted_recall, const Context& context, Report& report) {
  const std::vector<Index> counts = count_classes(rows["truth.class"], 2);
  if (counts[0] == 0 || counts[1] == 0) return;
  const auto ranked = rank_by_class(rows, 2, context);
  double area = 0;
  double equal_error = 0;
  std::vector<double> cells(8, NAN);
  for (const int c : {0, 1}) {
    const auto positives = static_cast<double>(counts[c]);
    const auto negatives = static_cast<double>(counts[1 - c]);
    const Roc roc(operating_points(ranked[c], rows), positives, negatives);
    area += roc.area() / 2;
    equal_error += roc.equal_error().false_alarms / 2;
    for (const auto& [threshold, hits, alarms] : roc.points()) {
      if (hits < wanted_recall) continue;
      const std::array row{threshold, hits,
                           hits * positives / (hits * positives + alarms * negatives), alarms};
      std::copy(row.begin(), row.end(), &cells[4 * c]);
      break;
    }
  }
  report.metrics.insert(report.metrics.end(),
                        {{"roc_auc", area, Report::Direction::maximize},
                         {"equal_error_rate", equal_error, Report::Direction::minimize}});
  report.tables.push_back({"at_recall",
                           {context.classes().begin(), context.classes().end()},
                           {"threshold", "recall", "precision", "false_alarms"},
                           Tensor::of(std::move(cells), {2, 4}),
                           Report::Look::brief});
}

struct Classification : Reducer {
  static constexpr About about{
      "evaluator.classification",
      "Accuracy, mean class accuracy, top-5 accuracy and that of always naming the commonest "
      "class, with per-class figures and the confusion matrix. For two classes also ROC AUC, the "
      "equal error rate and thresholds. A skipped image counts as wrong, 'unknown' is right for a "
      "class that the model lacks, and the mean is over the classes that the data has."};

  Input<Scores> scores{this, "scores", "The highest is the prediction."};
  TruthInput<Labels> truth{this, "truth", "One class for each row."};
  Param<double> recall{this,
                       "recall",
                       0.95,
                       "For two classes: the table at_recall has the highest threshold on each "
                       "class's score that finds this share of it.",
                       {0.001, 1}};

  Rows collect(const Item& item) const override {
    const Labels labels = item[truth];
    const Scores all =
        item.has(scores) ? item[scores] : Scores{Array<float>({labels.size(), 0}).freeze()};
    const Tensor& given = all.rows;
    const Index classes = std::ssize(item.classes());
    if (given.rows() != labels.size() || given.cols() > classes) {
      throw Error("it got ", given.shape().text(), " scores for ", labels.size(), " labels and ",
                  classes, " classes");
    }
    std::vector<int> outcomes;
    for (Index row = 0; row < labels.size(); ++row) {
      if (labels.ignored.values<std::uint8_t>()[row] != 0) continue;
      const auto label = labels.row(row);
      if (label.size() != 1 || label[0] < 0 || label[0] >= classes)
        throw Error(
            "it needs exactly one known class for each image; for several, use evaluator.labels as "
            "classify/annotate does");
      const Outcome outcome = all.is_rest(row) ? judge_unknown(given.cols(), label[0])
                                               : judge(given.matrix<float>().row(row), label[0]);
      outcomes.insert(outcomes.end(), {outcome.truth, outcome.predicted, outcome.rank});
    }
    const Shape shape{std::ssize(outcomes) / 3, 3};
    Rows rows(classes <= most_classes_for_curves ? ranked_labels(given, labels, classes)
                                                 : std::vector<Field>());
    rows.columns.push_back({"outcomes", Tensor::of(std::move(outcomes), shape)});
    return rows;
  }

  Report reduce(const Value& rows, const Context& context) const override {
    if (rows["outcomes"].rows() == 0) throw Error("every label is marked as ignored");
    Report report = summarise(rows["outcomes"].matrix<int>(),
                              {context.classes().begin(), context.classes().end()});
    if (context.classes().size() == 2) add_roc(rows, *recall, context, report);
    if (std::ssize(context.classes()) <= most_classes_for_curves)
      report.tables.push_back(precision_curves(rows, context));
    return report;
  }
};

FOVEA_NODE(Classification);

}  // namespace
}  // namespace fovea
