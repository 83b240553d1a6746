#include "tune/trials.hpp"

#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "jobs/train.hpp"
#include "runtime/profile.hpp"
#include "support/names.hpp"

namespace fovea {

Spread::Spread(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  if (count > 1) deviation = std::sqrt(squares / (count - 1));
}

std::vector<double> Trials::scores(const std::string& metric, bool on_training) const {
  std::vector<double> values;
  for (const Report& report : on_training ? training : held_out) {
    if (const auto index = host::index_of(report.metrics, metric))
      values.push_back(report.metrics[*index].value);
  }
  if (values.empty() && !held_out.empty() && !on_training)
    throw UsageError("there is no metric '", metric, "'",
                     suggestion(metric, names_of(held_out[0].metrics)));
  return values;
}

std::vector<Report::Metric> Trials::means() const {
  std::vector<Report::Metric> metrics = held_out.at(0).metrics;
  for (Report::Metric& metric : metrics) metric.value = Spread(scores(metric.name)).mean;
  return metrics;
}

Trials run_trials(const Graph& graph, const std::vector<Fold>& folds, Session& session,
                  const TrialOptions& options) {
  Trials trials;
  for (const auto& [training, held_out] : folds) {
    const Clock::time_point start = Clock::now();
    Graph model = graph;
    train(model, training, session);
    const Evaluation evaluation =
        evaluate(model, held_out, session, {.writes = false, .logs_overlap = false});
    if (trials.held_out.empty())
      trials.overlap = evaluation.overlap;
    else
      trials.overlap.merge(evaluation.overlap);
    trials.seconds += seconds_since(start);
    trials.items += evaluation.items;
    trials.skipped.merge(evaluation.skipped);
    if (options.on_model) options.on_model(trials.held_out.size(), model);
    trials.held_out.push_back({evaluation.report.metrics, {}});
    for (const GraphNode& node : model.nodes) {
      for (const Field& field : node.state.fields())
        trials.model_bytes +=
            static_cast<double>(field.tensor.bytes().size()) / static_cast<double>(folds.size());
    }
    if (!options.score_training) continue;
    model.training_record = {};  // so that the training items are not excluded
    const Dataset seen = training.subset(
        host::choose_items({.items = held_out.size()}, training.size(), graph.seed));
    trials.training.push_back(
        {evaluate(model, seen, session, {.writes = false, .logs_overlap = false}).report.metrics,
         {}});
  }
  return trials;
}

Outcome outcome_of(const Graph& graph, const std::vector<Fold>& folds, Session& session,
                   const TrialOptions& options) {
  try {
    return {run_trials(graph, folds, session, options)};
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    return {{}, error.what()};
  }
}

}  // namespace fovea
