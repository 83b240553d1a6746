#pragma once

#include <functional>
#include <string>
#include <vector>

#include "fovea/report.hpp"
#include "jobs/dataset.hpp"
#include "jobs/overlap.hpp"
#include "jobs/pass.hpp"

namespace fovea {

struct Evaluation {
  Index items = 0;  ///< skipped ones included
  Skipped skipped;
  Overlap overlap;
  /// Of all reducers. A name that an earlier one has used gets its node's name in front.
  Report report;
  /// If they were kept: for each reducer, each item's. Those of an excluded item are empty.
  std::vector<std::vector<Value>> rows{};
};

/// The model's classes, then those of the data that it lacks.
std::vector<std::string> class_table(const Graph& graph, const Dataset& data);

/// The graph's reducers. Throws UsageError if it has none.
std::vector<NodeId> reducers_of(const Graph& graph);

struct EvaluationOptions {
  bool writes = true;  ///< whether the nodes that write files run
  bool keeps_rows = false;
  bool logs_overlap = true;
  /// Hears of each item in order, with the graph's first output unless the item failed.
  std::function<void(const Packet&, const Value&)> sink{};
};

/// The metrics exclude the items that the model was trained on, unless no other item is readable.
Evaluation evaluate(const Graph& graph, const Dataset& data, Session& session,
                    const EvaluationOptions& options = {});

/// From the gathered rows of each reducer.
Report reduce_all(const Graph& graph, const std::vector<Value>& rows, Session& session);

}  // namespace fovea
