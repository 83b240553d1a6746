// Figures and curves by class, for the evaluators of ranked results.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/matching.hpp"
#include "common/ranking.hpp"
#include "fovea/plugin.hpp"

namespace fovea {

inline std::vector<std::string> class_names(const Context& context) {
  return {context.classes().begin(), context.classes().end()};
}

/// The mean of the values that are defined, or `otherwise` if none is.
inline double mean_of_defined(std::span<const double> values, double otherwise = NAN) {
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : otherwise;
}

/// One class's precision against recall, made monotone as all the official tools make it.
class PrecisionCurve {
 public:
  static constexpr Index samples = 101;

  /// `precisions` holds the precision at each hit, in order.
  PrecisionCurve(std::vector<double> precisions, Index objects)
      : best_(std::move(precisions)), objects_(static_cast<double>(objects)) {
    for (auto i = std::ssize(best_) - 1; i > 0; --i)
      best_[i - 1] = std::max(best_[i - 1], best_[i]);
  }

  /// These three are NaN for a class with no objects.
  double recall() const { return static_cast<double>(best_.size()) / objects_; }
  double area() const { return std::accumulate(best_.begin(), best_.end(), 0.0) / objects_; }
  /// The best precision at each recall or beyond it. `recalls` ascends.
  std::vector<double> at(std::span<const double> recalls) const {
    std::vector<double> precisions;
    std::size_t hits = 1;
    for (const double wanted : recalls) {
      while (hits <= best_.size() && static_cast<double>(hits) / objects_ < wanted) ++hits;
      precisions.push_back(hits <= best_.size() ? best_[hits - 1] : 0 / objects_);
    }
    return precisions;
  }

  /// At the recalls i * 0.01, which is not i / 100.0 in doubles.
  std::vector<double> sampled() const {
    std::array<double, samples> recalls{};
    for (int i = 0; i < samples; ++i) recalls[i] = i * 0.01;
    return at(recalls);
  }

  /// From each class's `sampled`, end to end.
  static Report::Table table(const std::vector<std::string>& classes,
                             std::vector<double> precisions) {
    std::vector<std::string> recalls(samples);
    for (int i = 0; i < samples; ++i) recalls[i] = message(i / 100, ".", i / 10 % 10, i % 10);
    return {"precision_at_recall", classes, recalls,
            Tensor::of(std::move(precisions), {std::ssize(classes), samples}),
            Report::Look::curves};
  }

 private:
  std::vector<double> best_;
  double objects_;
};

/// Of the gathered rows of `ranked_labels`.
inline Report::Table precision_curves(const Value& rows, const Context& context) {
  const Index classes = std::ssize(context.classes());
  const auto ranked = rank_by_class(rows, classes, context);
  const std::vector<Index> positives = count_classes(rows["truth.class"], classes);
  std::vector<double> curves;
  for (Index c = 0; c < classes; ++c) {
    std::vector<double> precisions;
    for (const OperatingPoint& point : operating_points(ranked[c], rows))
      precisions.resize(static_cast<std::size_t>(point.hits),
                        point.hits / (point.hits + point.false_alarms));
    for (const double precision : PrecisionCurve(std::move(precisions), positives[c]).sampled())
      curves.push_back(precision);
  }
  return PrecisionCurve::table(class_names(context), std::move(curves));
}

}  // namespace fovea
