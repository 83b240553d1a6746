#include "common/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/matching.hpp"

namespace fovea {
namespace {

/// Scores come in falling order, and equal ones share a point.
void add_to(std::vector<OperatingPoint>& points, double score, bool is_hit) {
  if (points.empty() || score != points.back().threshold)
    points.push_back(points.empty() ? OperatingPoint() : points.back());
  points.back().threshold = score;
  ++(is_hit ? points.back().hits : points.back().false_alarms);
}

/// Halfway between the two neighbouring scores at which F1 is greatest; none if nothing is a hit.
std::optional<double> best_threshold(const std::vector<Index>& ranked, const Value& rows,
                                     Index objects, double fallback) {
  const std::vector<OperatingPoint> points = operating_points(ranked, rows);
  std::optional<double> threshold;
  double best = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto [score, hits, false_alarms] = points[i];
    const double f1 = 2 * hits / (hits + false_alarms + static_cast<double>(objects));
    if (f1 <= best) continue;
    best = f1;
    threshold =
        (score + (i + 1 < points.size() ? points[i + 1].threshold : std::min(score, fallback))) / 2;
  }
  return threshold;
}

}  // namespace

std::vector<double> best_thresholds(const Value& rows, double fallback, const Context& context) {
  const Index classes = std::ssize(context.classes());
  const auto ranked = rank_by_class(rows, classes, context);
  const std::vector<Index> objects = count_classes(rows["truth.class"], classes);
  std::vector<double> learnt(classes);
  for (Index c = 0; c < classes; ++c) {
    const std::optional<double> best = best_threshold(ranked[c], rows, objects[c], fallback);
    if (!best)
      context.warn(message("found no held-out '", context.classes()[c],
                           "', so its threshold is 'fallback'"));
    learnt[c] = best.value_or(fallback);
  }
  return learnt;
}

std::vector<Field> ranked_labels(const Tensor& scores, const Labels& labels, Index classes) {
  if (scores && (scores.rows() != labels.size() || scores.cols() > classes)) {
    throw Error("it got ", scores.shape().text(), " scores for ", labels.size(), " labels and ",
                classes, " classes");
  }
  std::vector<int> found;
  std::vector<double> values;
  std::vector<std::uint8_t> hits;
  std::vector<int> truth;
  for (Index row = 0; row < labels.size(); ++row) {
    if (labels.ignored.values<std::uint8_t>()[row] != 0) continue;
    const auto own = labels.row(row);
    truth.insert(truth.end(), own.begin(), own.end());
    for (int c = 0; scores && c < scores.cols(); ++c) {
      if (std::isnan(scores.matrix<float>()(row, c))) continue;
      found.push_back(c);
      values.push_back(scores.matrix<float>()(row, c));
      hits.push_back(std::count(own.begin(), own.end(), c) > 0 ? 1 : 0);
    }
  }
  return {{"found.class", Tensor::of(std::move(found))},
          {"found.score", Tensor::of(std::move(values))},
          {"found.hit", Tensor::of(std::move(hits))},
          {"truth.class", Tensor::of(std::move(truth))}};
}

std::vector<OperatingPoint> operating_points(const std::vector<Index>& ranked, const Value& rows) {
  const auto scores = rows["found.score"].values<double>();
  const auto is_hit = rows["found.hit"].values<std::uint8_t>();
  std::vector<OperatingPoint> points;
  for (const Index row : ranked) add_to(points, scores[row], is_hit[row] != 0);
  return points;
}

Roc::Roc(std::vector<OperatingPoint> points, double positives, double negatives)
    : points_(std::move(points)) {
  points_.insert(points_.begin(), {HUGE_VAL, 0, 0});
  const double unscored = negatives - points_.back().false_alarms;
  for (OperatingPoint& point : points_) {
    point.hits /= positives;
    point.false_alarms = (point.false_alarms + unscored) / negatives;
  }
}

Roc Roc::of(std::vector<std::pair<float, bool>> scored, double positives, double negatives) {
  std::erase_if(scored, [](const auto& each) { return std::isnan(each.first); });
  std::sort(scored.begin(), scored.end(), std::greater());
  std::vector<OperatingPoint> points;
  for (const auto& [score, is_hit] : scored) add_to(points, score, is_hit);
  return {std::move(points), positives, negatives};
}

double Roc::area() const {
  double sum = 0;
  for (std::size_t i = 1; i < points_.size(); ++i)
    sum += (points_[i].false_alarms - points_[i - 1].false_alarms) *
           (points_[i].hits + points_[i - 1].hits) / 2;
  return sum;
}

OperatingPoint Roc::equal_error() const {
  const auto excess = [](const OperatingPoint& point) {
    return point.false_alarms - (1 - point.hits);
  };
  const auto after = std::find_if(points_.begin(), points_.end() - 1,
                                  [&](const auto& point) { return excess(point) >= 0; });
  if (after == points_.begin()) return *after;
  const double share = excess(after[-1]) / (excess(after[-1]) - excess(*after));
  const double errors = std::lerp(after[-1].false_alarms, after->false_alarms, share);
  return {after->threshold, 1 - errors, errors};
}

Report Roc::report(const std::string& name) const {
  constexpr int steps = 100;
  std::vector<std::string> alarms;
  std::vector<double> hits;
  auto point = points_.begin();
  for (int i = 0; i <= steps; ++i) {
    while (point + 1 != points_.end() && point[1].false_alarms <= 1.0 * i / steps) ++point;
    alarms.push_back(message(1.0 * i / steps));
    hits.push_back(point->hits);
  }
  using enum Report::Direction;
  return {{{"roc_auc", area(), maximize, /*is_primary=*/true},
           {"equal_error_rate", equal_error().false_alarms, minimize}},
          {{"hits_at_false_alarms",
            {name},
            alarms,
            Tensor::of(std::move(hits), {1, steps + 1}),
            Report::Look::curves}}};
}

}  // namespace fovea
