// The nodes' declarations, for people.
#pragma once

#include <string>
#include <vector>

#include "registry/registry.hpp"

namespace fovea {

/// A line for each node.
std::string node_list_text(const std::vector<NodeType>& nodes);
/// Ports, parameters and an example.
std::string node_text(const NodeType& node);
std::string nodes_json(const std::vector<NodeType>& nodes);
/// The page docs/nodes.md.
std::string nodes_markdown(const std::vector<NodeType>& nodes);

}  // namespace fovea
