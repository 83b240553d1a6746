#include "tune/search.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "cluster/spread_trials.hpp"
#include "jobs/metrics.hpp"

namespace fovea {
namespace {

struct CurvePoint {
  std::string x;
  const Trials* trials;
};

Report::Table curve_of(std::string name, const std::vector<CurvePoint>& points,
                       const std::string& metric) {
  Report::Table table{std::move(name), {"held out", "training"}, {}, {}, Report::Look::curves};
  if (points[0].trials->training.empty()) table.rows.pop_back();
  std::vector<double> cells;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    for (const CurvePoint& point : points)
      cells.push_back(Spread(point.trials->scores(metric, row == 1)).mean);
  }
  for (const CurvePoint& point : points) table.columns.push_back(point.x);
  table.cells = Tensor::of(std::move(cells), {std::ssize(table.rows), std::ssize(points)});
  return table;
}

std::string get_default_metric_name(const Trials& trials) {
  const Report::Metric* metric = find_default_metric(trials.held_out.at(0).metrics);
  if (!metric) throw UsageError("the graph's evaluators give no metric");
  return metric->name;
}

/// From the first fold that has the metric.
Report::Direction get_metric_direction(const Trials& trials, const std::string& metric) {
  for (const Report& report : trials.held_out) {
    if (const auto index = host::index_of(report.metrics, metric))
      return report.metrics[*index].direction;
  }
  return Report::Direction::unspecified;
}

/// Whether the two have the same settings, but for those that start with `axis`.
bool agree_beside(const Candidate& a, const Candidate& b, const std::string& axis) {
  return std::equal(a.settings.begin(), a.settings.end(), b.settings.begin(), b.settings.end(),
                    [&](const std::string& x, const std::string& y) {
                      return x == y || (x.starts_with(axis) && y.starts_with(axis));
                    });
}

}  // namespace

std::string Candidate::label() const {
  return settings.empty() ? name : fmt::format("{} {}", name, fmt::join(settings, " "));
}

void rank_candidates(std::vector<Candidate>& candidates,
                     const std::vector<std::vector<Fold>>& folds, std::string& metric,
                     Session& session, const TrialOptions& options) {
  const Candidate* first_scored = nullptr;
  const auto record = [&](std::size_t index, Outcome outcome) {
    Candidate& candidate = candidates[index];
    if (!outcome.error.empty()) {
      if (session.cancelled() || session.options().strict || candidates.size() == 1)
        throw Error(outcome.error);
      candidate.error = outcome.error;
      return session.warning(message(candidate.label(), " failed: ", candidate.error));
    }
    candidate.trials = std::move(outcome.trials);
    if (metric.empty()) metric = get_default_metric_name(candidate.trials);
    candidate.score = Spread(candidate.trials.scores(metric));
    candidate.direction = get_metric_direction(candidate.trials, metric);
    if (!first_scored) first_scored = &candidate;
    if (candidate.direction != first_scored->direction)
      throw UsageError("the metric '", metric, "' has opposite directions in ",
                       first_scored->label(), " and ", candidate.label(),
                       "; select another with --metric");
    if (candidates.size() > 1)
      session.note(fmt::format("{} of {}: {:.4f} for {}", index + 1, candidates.size(),
                               candidate.score.mean, candidate.label()));
  };
  // In a cluster the first has all ranks to itself, and leaves what the others share in the cache.
  const std::size_t in_turn =
      session.options().cluster && candidates.size() > 2 ? 1 : candidates.size();
  for (std::size_t i = 0; i < in_turn; ++i)
    record(i, outcome_of(candidates[i].graph, folds[candidates[i].subject], session, options));
  if (in_turn < candidates.size())
    spread_trials(
        std::span(candidates).subspan(in_turn), folds, session, options,
        [&](std::size_t index, Outcome outcome) { record(in_turn + index, std::move(outcome)); });
  // Failed candidates come after those whose score is undefined.
  std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) {
    const double mean = candidate.score.mean;
    const double cost = candidate.direction == Report::Direction::minimize ? mean : -mean;
    return std::pair(!candidate.error.empty(), std::isnan(cost) ? HUGE_VAL : cost);
  });
  if (!candidates[0].error.empty()) throw Error("every candidate failed");
}

std::vector<Report::Table> validation_curves(const std::vector<Candidate>& ranked,
                                             const std::string& metric) {
  std::vector<Report::Table> curves;
  const Candidate& best = ranked[0];
  for (std::size_t i = 0; i < best.settings.size(); ++i) {
    const std::string axis = best.settings[i].substr(0, best.settings[i].find('=') + 1);
    std::vector<CurvePoint> points;
    for (const Candidate& other : ranked) {
      if (other.subject == best.subject && other.error.empty() && agree_beside(best, other, axis))
        points.push_back({other.settings[i].substr(axis.size()), &other.trials});
    }
    std::sort(points.begin(), points.end(), [](const CurvePoint& a, const CurvePoint& b) {
      return std::pair(std::strtod(a.x.c_str(), nullptr), a.x) <
             std::pair(std::strtod(b.x.c_str(), nullptr), b.x);
    });
    if (points.size() > 1)
      curves.push_back(
          curve_of(message(metric, " by ", axis.substr(0, axis.size() - 1)), points, metric));
  }
  return curves;
}

Report::Table learning_curve(const Candidate& best, const std::vector<Fold>& folds,
                             const std::string& metric, Session& session) {
  constexpr std::array shares{0.1, 0.2, 0.4, 0.7};
  std::array<Trials, shares.size()> trials;
  std::vector<CurvePoint> points;
  const std::string all = message(folds[0].first.size());
  for (std::size_t i = 0; i < shares.size(); ++i) {
    std::vector<Fold> smaller;
    smaller.reserve(folds.size());
    for (const auto& [training, held_out] : folds)
      smaller.emplace_back(
          training.subset(Splitter(training, session).sample(shares[i], 0, best.graph.seed)),
          held_out);
    const std::string size = message(smaller[0].first.size());
    if (size == all || (!points.empty() && points.back().x == size)) continue;
    try {
      trials[i] = run_trials(best.graph, smaller, session, {.score_training = true});
      points.push_back({size, &trials[i]});
    } catch (const Error& error) {
      if (session.cancelled()) throw;
      session.warning(
          message("the learning curve has no point at ", size, " images: ", error.what()));
    }
  }
  points.push_back({all, &best.trials});
  return curve_of(metric + " by training images", points, metric);
}

}  // namespace fovea
