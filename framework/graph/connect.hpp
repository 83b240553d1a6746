#pragma once

#include <vector>

#include "graph/document.hpp"
#include "graph/graph.hpp"

namespace fovea {

/// Fills in the nodes and outputs of `graph` from an expanded document, checking names, ports,
/// types and parameters. `states` has one entry a node; those that have one need no fit-only input.
/// After a mistake, a node's `type` may be null.
void connect(const Document& document, const std::vector<Value>& states, Graph& graph,
             Diagnostics& diagnostics);

}  // namespace fovea
