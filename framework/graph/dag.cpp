#include "graph/dag.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <cstddef>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

namespace fovea {

/// Edges lead from a node to those it needs.
struct Dag::Edges : boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> {
  using adjacency_list::adjacency_list;
};

namespace {

struct Walk {
  std::vector<NodeId> path;
  std::vector<NodeId> finished;
  std::vector<NodeId> cycle;
};

struct Walker : boost::default_dfs_visitor {
  void discover_vertex(NodeId node, const auto& /*graph*/) const { walk->path.push_back(node); }
  void finish_vertex(NodeId node, const auto& /*graph*/) const {
    walk->path.pop_back();
    walk->finished.push_back(node);
  }
  void back_edge(const auto& edge, const auto& graph) const {
    if (!walk->cycle.empty()) return;
    auto& path = walk->path;
    walk->cycle.assign(path.rbegin(),
                       std::find(path.rbegin(), path.rend(), target(edge, graph)) + 1);
  }

  Walk* walk;
};

Walk walk_from(const boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>& edges,
               const std::vector<NodeId>& starts) {
  Walk walk;
  std::vector colours(num_vertices(edges), boost::white_color);
  for (const NodeId start : starts) {
    if (colours[start] == boost::white_color) {
      boost::depth_first_visit(edges, start, Walker{{}, &walk}, colours.data());
    }
  }
  return walk;
}

std::vector<NodeId> all_of(std::size_t count) {
  std::vector<NodeId> nodes(count);
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

}  // namespace

Feeds feeds_of(const Graph& graph, NodeId node, std::optional<NodeId> fitting) {
  Feeds feeds = graph.nodes[node].inputs;
  if (fitting) {
    for (const Rewire& rewire : graph.nodes[*fitting].rewires) {
      if (rewire.node == node) feeds[rewire.port] = rewire.from;
    }
  }
  for (std::size_t port = 0; port < feeds.size(); ++port) {
    if (graph.nodes[node].type->inputs[port].fit_only && node != fitting) feeds[port].clear();
  }
  return feeds;
}

Dag::Dag(std::size_t nodes) : edges_(std::make_shared<Edges>(nodes)) {}

void Dag::add(NodeId node, const Feeds& feeds) {
  for (const auto& port : feeds) {
    for (const PortId& from : port) add_edge(node, from.node, *edges_);
  }
}

Dag Dag::of_pass(const Graph& graph, std::optional<NodeId> fitting) {
  Dag dag(graph.nodes.size());
  for (NodeId node = 0; node < graph.nodes.size(); ++node)
    dag.add(node, feeds_of(graph, node, fitting));
  return dag;
}

Dag Dag::of_fitting(const Graph& graph) {
  Dag dag(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const GraphNode& node = graph.nodes[id];
    dag.add(id, node.inputs);
    for (const Rewire& rewire : node.rewires) dag.add(id, {rewire.from});
    if (node.reuses) add_edge(id, *node.reuses, *dag.edges_);
  }
  return dag;
}

std::vector<NodeId> Dag::cycle() const {
  return walk_from(*edges_, all_of(num_vertices(*edges_))).cycle;
}

std::vector<NodeId> Dag::upstream(const std::vector<NodeId>& targets) const {
  return walk_from(*edges_, targets).finished;
}

std::vector<NodeId> Dag::order() const {
  return upstream(all_of(num_vertices(*edges_)));
}

}  // namespace fovea
