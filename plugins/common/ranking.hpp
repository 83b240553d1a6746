// Figures of ranked results. They read the gathered rows that `voc_matches` and `ranked_labels`
// give.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "fovea/context.hpp"
#include "fovea/report.hpp"
#include "fovea/rows.hpp"

namespace fovea {

/// One item's rows: "found.class", "found.score" and "found.hit" for each score, and "truth.class"
/// for each label. `scores` is absent if the item failed.
std::vector<Field> ranked_labels(const Tensor& scores, const Labels& labels, Index classes);

/// What is found at or above a threshold.
struct OperatingPoint {
  double threshold = 0;
  double hits = 0;
  double false_alarms = 0;
};

/// One for each distinct score of one class's rows from `rank_by_class`.
std::vector<OperatingPoint> operating_points(const std::vector<Index>& ranked, const Value& rows);

/// How well scores tell positives from negatives. Those that have no score, since their image was
/// skipped, are never found or always false alarms.
class Roc {
 public:
  /// The totals include those without a score, and are above 0.
  Roc(std::vector<OperatingPoint> points, double positives, double negatives);
  /// From each score and whether it is that of a positive.
  static Roc of(std::vector<std::pair<float, bool>> scored, double positives, double negatives);

  /// By falling threshold, with shares in place of counts. The first finds nothing.
  const std::vector<OperatingPoint>& points() const { return points_; }
  double area() const;
  /// Where as many positives are missed as negatives are accepted, between the two nearest points.
  OperatingPoint equal_error() const;

  /// The metrics roc_auc and equal_error_rate, and the curve.
  Report report(const std::string& name) const;

 private:
  std::vector<OperatingPoint> points_;
};

/// For each class the threshold with the greatest F1, or `fallback`, with a warning, if it has no
/// hit.
std::vector<double> best_thresholds(const Value& rows, double fallback, const Context& context);

}  // namespace fovea
