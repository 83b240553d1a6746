#pragma once

#include <set>

#include "graph/graph.hpp"

namespace fovea {

/// Reports cycles, rewires with no effect, and truth that could reach a prediction.
void check_structure(const Graph& graph, Diagnostics& diagnostics);

/// The outputs that hold truth, or something computed from it, when the graph is applied.
std::set<PortId> truth_ports(const Graph& graph);

}  // namespace fovea
