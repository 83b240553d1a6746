#pragma once

#include <string>

#include "graph/graph.hpp"

namespace fovea {

/// The graph in Graphviz's language. Subgraphs are boxed, and edges that carry truth are dashed.
std::string graph_dot(const Graph& graph);

/// Lays the graph out with Graphviz's `dot` program, which must be installed.
std::string graph_svg(const Graph& graph);

}  // namespace fovea
