#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace fovea {

/// What a node reads when the graph is applied, or while the estimator `fitting` is fitted.
Feeds feeds_of(const Graph& graph, NodeId node, std::optional<NodeId> fitting = {});

/// Which nodes of a graph need which, as a Boost.Graph.
class Dag {
 public:
  /// Along the edges that `feeds_of` gives.
  static Dag of_pass(const Graph& graph, std::optional<NodeId> fitting = {});
  /// Along every edge, fit-only, rewired and reused ones too: its order is an order of fitting.
  static Dag of_fitting(const Graph& graph);

  /// The nodes of some cycle, each feeding the next, or none.
  std::vector<NodeId> cycle() const;
  /// The targets and all that they need, each after what it needs. There must be no cycle.
  std::vector<NodeId> upstream(const std::vector<NodeId>& targets) const;
  std::vector<NodeId> order() const;

 private:
  struct Edges;
  explicit Dag(std::size_t nodes);
  void add(NodeId node, const Feeds& feeds);

  std::shared_ptr<Edges> edges_;
};

}  // namespace fovea
