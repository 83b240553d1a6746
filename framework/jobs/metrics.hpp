// The direction of each metric, and the metric that `tune` uses by default.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/report.hpp"

namespace fovea {

inline constexpr std::string_view preferred_metric_name = "mean_class_accuracy";

/// Gives each metric of one evaluator a direction, and makes one primary, where the evaluator has
/// not. It reads the names, so it must run before they get the node's name as a prefix.
inline void apply_metric_defaults(std::vector<Report::Metric>& metrics) {
  using enum Report::Direction;
  for (Report::Metric& metric : metrics) {
    if (metric.direction == maximize || metric.direction == minimize) continue;
    const std::string& name = metric.name;
    const bool is_minimized =
        name.contains("error") || name.starts_with("wrong") || name.ends_with("loss");
    metric.direction = is_minimized ? minimize : maximize;
  }
  if (metrics.empty() || std::ranges::any_of(metrics, &Report::Metric::is_primary)) return;
  const auto preferred = std::ranges::find(metrics, preferred_metric_name, &Report::Metric::name);
  (preferred == metrics.end() ? metrics.front() : *preferred).is_primary = true;
}

/// Among the primary metrics of all evaluators, the preferred one or else the first. Null if there
/// is none.
inline const Report::Metric* find_default_metric(const std::vector<Report::Metric>& metrics) {
  const Report::Metric* selected = nullptr;
  for (const Report::Metric& metric : metrics) {
    if (metric.is_primary && (!selected || metric.name == preferred_metric_name))
      selected = &metric;
  }
  return selected;
}

}  // namespace fovea
