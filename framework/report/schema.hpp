#pragma once

#include <string>
#include <vector>

#include "registry/registry.hpp"

namespace fovea {

/// A JSON Schema of graph files with these nodes, for completion and checking in editors.
std::string graph_schema(const std::vector<NodeType>& nodes);

}  // namespace fovea
