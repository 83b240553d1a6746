// Fitting and scoring one graph on several splits.
#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "jobs/evaluate.hpp"
#include "tune/grid.hpp"

namespace fovea {

struct Spread {
  explicit Spread(const std::vector<double>& values = {});

  double mean = NAN;
  double deviation = NAN;  ///< of a sample, so it is undefined for one value
};

/// What to fit on, and what to score on.
using Fold = std::pair<Dataset, Dataset>;

struct TrialOptions {
  bool score_training = false;  ///< also on as many of the training items as are held out
  std::function<void(std::size_t fold, const Graph& model)> on_model{};
};

struct Trials {
  /// Throws if there is no such metric.
  std::vector<double> scores(const std::string& metric, bool on_training = false) const;
  /// The mean of each metric.
  std::vector<Report::Metric> means() const;

  std::vector<Report> held_out;  ///< for each fold, with the metrics alone
  std::vector<Report> training;
  Index items = 0;  ///< held out, over all folds
  Skipped skipped;
  double seconds = 0;
  double model_bytes = 0;  ///< the mean over the folds
  Overlap overlap{};       ///< over all folds
};

/// Each fold starts from the graph as it is, so only what came frozen is not fitted again.
Trials run_trials(const Graph& graph, const std::vector<Fold>& folds, Session& session,
                  const TrialOptions& options = {});

struct Outcome {
  Trials trials{};
  std::string error{};  ///< why there are none
};
/// The same, where a failure is a result.
Outcome outcome_of(const Graph& graph, const std::vector<Fold>& folds, Session& session,
                   const TrialOptions& options);

}  // namespace fovea
