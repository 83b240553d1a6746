// Keeps a source that decodes at reduced size from undercutting the size that a graph works at.
// Nodes take part through the parameter flags from FOVEA_PARAM_DECODED_SIDE on.
#pragma once

#include <span>

#include "graph/document.hpp"
#include "graph/graph.hpp"

namespace fovea {

/// Raises the source's decoded side to the working size, unless it is 0 or set by an override.
/// `graph` is the checked result of connecting `document`.
void raise_decoded_side(const Document& document, Graph& graph);

/// Whether an override replaces a node or sets a parameter that determines the working size.
bool overrides_working_size(const Document& document, const Graph& graph);

/// Gives variants of a graph, which read one data set, the largest side that any was raised to.
void share_decoded_side(std::span<Graph* const> graphs);

}  // namespace fovea
