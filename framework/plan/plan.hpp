// What one pass over the items has to run, and in which order.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace fovea {

/// A place for one value in an item's table of values.
using SlotId = std::size_t;

struct Goal {
  std::vector<PortId> outputs{};     ///< to hand to the caller
  std::vector<NodeId> collectors{};  ///< estimators or reducers whose rows the caller wants
  std::vector<NodeId> sinks{};       ///< nodes that run only for their effect
  std::optional<NodeId> fitting{};   ///< whose `fit:` applies
  bool illustrating = false;         ///< the collectors give their pictures in place of rows
};

struct Step {
  enum class Action { load, process, collect, illustrate };

  NodeId node = 0;
  Action action = Action::process;
  std::vector<std::vector<SlotId>> inputs{};
  SlotId first_output = 0;
  std::size_t output_count = 0;
  bool sees_truth = false;  ///< through any steps before it
  /// It is serial or follows a serial step, so the one process that sees every item must run it.
  bool stays_home = false;
};

/// Steps that run back to back on one thread, since nothing else could run between them.
struct Stage {
  enum class Mode { parallel, serial, batched };

  Mode mode = Mode::parallel;
  std::vector<std::size_t> steps{};
  std::vector<std::size_t> successors{};  ///< stages
  int predecessors = 0;
};

struct Plan {
  std::vector<Step> steps;      ///< each after those it reads; the first loads the item
  std::vector<Stage> stages;    ///< likewise; the first is the only one without predecessors
  std::vector<int> readers;     ///< for each slot, how many inputs and results read it
  std::vector<SlotId> results;  ///< the goal's outputs, then its collectors' rows
  int batch = 1;                ///< the number of items that a batched stage takes at once
};

Plan plan_pass(const Graph& graph, const Goal& goal);

/// The estimators that lack a state, each after those it depends on.
std::vector<NodeId> fitting_order(const Graph& graph);

}  // namespace fovea
