#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "fovea/prediction.hpp"
#include "jobs/inputs.hpp"
#include "jobs/pass.hpp"

namespace fovea {

/// The graph's outputs with the one named "prediction", if there is one, first.
std::vector<PortId> prediction_ports(const Graph& graph);

/// The output that "node" or "node.port" names. Throws UsageError.
PortId find_port(const Graph& graph, const std::string& name);

/// Whether the graph's prediction is boxes.
bool detects(const Graph& graph);

/// The boxes in the original's frame; with `all`, also those below their threshold.
std::vector<Detection> detections_of(const Graph& graph, const Value& value, bool all);

/// Fills in what the value of the graph's prediction says.
void read_prediction(const Graph& graph, const Value& value, Prediction& prediction);

/// From the values of `prediction_ports`.
Prediction prediction_of(const Graph& graph, std::span<const Value> results);

struct Predicted {
  const Ticket& ticket;
  std::string error{};  ///< empty on success
  Prediction prediction{};
  std::vector<Value> taps{};
  std::set<std::string> truth{};  ///< in an evaluation
};

/// Applies a fitted graph to each input, and hands over the results in input order. `taps` are
/// further outputs whose values the caller wants.
Skipped predict(const Graph& graph, Inputs& inputs, const std::vector<PortId>& taps,
                Session& session, const std::function<void(const Predicted&)>& sink);

}  // namespace fovea
