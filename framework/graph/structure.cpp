#include "graph/structure.hpp"

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "graph/dag.hpp"

namespace fovea {
namespace {

bool report_cycle(const Graph& graph, const Dag& dag, Diagnostics& diagnostics) {
  const std::vector<NodeId> cycle = dag.cycle();
  if (cycle.empty()) return false;
  const GraphNode& last = graph.nodes[cycle.back()];
  std::string names = last.name;
  for (const NodeId node : cycle) names += " -> " + graph.nodes[node].name;
  diagnostics.error(last.at, "these nodes form a cycle: ", names);
  return true;
}

void check_rewires(const Graph& graph, NodeId id, Diagnostics& diagnostics) {
  const GraphNode& node = graph.nodes[id];
  const Dag dag = Dag::of_pass(graph, id);
  if (report_cycle(graph, dag, diagnostics)) return;
  const std::vector<NodeId> used = dag.upstream({id});
  for (const Rewire& rewire : node.rewires) {
    if (std::count(used.begin(), used.end(), rewire.node) > 0) continue;
    diagnostics.error(node.at, "'", node.name, "' rewires '", graph.nodes[rewire.node].name,
                      "', which does not feed it");
  }
}

void check_leaks(const Graph& graph, Diagnostics& diagnostics) {
  const std::set<PortId> truth = truth_ports(graph);
  const auto refuse = [&](const Location& at, PortId port, const std::string& where) {
    if (!truth.contains(port)) return;
    diagnostics.error(at, "truth would reach ", where, " through ", graph.name_of(port),
                      ". Truth may enter only fit-only ports and an evaluator's truth port");
  };
  for (const GraphOutput& output : graph.outputs) {
    refuse(output.at, output.from, message("the output '", output.name, "'"));
  }
  for (const GraphNode& node : graph.nodes) {
    if (!node.type || !node.is(host::Kind::reducer)) continue;
    for (std::size_t port = 0; port < node.inputs.size(); ++port) {
      const host::PortInfo& info = node.type->inputs[port];
      for (const PortId& from : node.inputs[port]) {
        if (!info.truth) refuse(node.at, from, message(node.name, ".", info.name));
      }
    }
  }
}

}  // namespace

std::set<PortId> truth_ports(const Graph& graph) {
  std::set<PortId> truth;
  for (const NodeId id : Dag::of_pass(graph).order()) {
    const NodeType* type = graph.nodes[id].type;
    bool reads_truth = false;
    for (const auto& port : feeds_of(graph, id)) {
      for (const PortId& from : port) reads_truth |= truth.contains(from);
    }
    for (std::size_t port = 0; type && port < type->outputs.size(); ++port) {
      if (reads_truth || type->outputs[port].truth) truth.insert({id, port});
    }
  }
  return truth;
}

void check_structure(const Graph& graph, Diagnostics& diagnostics) {
  if (report_cycle(graph, Dag::of_fitting(graph), diagnostics)) return;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (!graph.nodes[id].rewires.empty()) check_rewires(graph, id, diagnostics);
  }
  check_leaks(graph, diagnostics);
}

}  // namespace fovea
