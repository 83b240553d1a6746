// What a result in the cache depends on.
#pragma once

#include <span>
#include <vector>

#include "plan/plan.hpp"
#include "store/key.hpp"

namespace fovea {

/// Whether `key_of_node` covers all that the node's results depend on. It does not for a function
/// of the calling program, or for a loaded model's node that may read a file.
bool is_cacheable(const Graph& graph, NodeId id);

/// Of the builds of Fovea, the plugin and their libraries, the processor's instructions, the node's
/// name and parameters, and its state. Except in a loaded model, also of the content of any file
/// that a parameter names.
Key key_of_node(const Graph& graph, NodeId id);

/// For each step, of the node, the seed, the class table and the steps that it reads; not of the
/// item.
std::vector<Key> keys_of_steps(const Graph& graph, const Plan& plan,
                               std::span<const char* const> classes);

}  // namespace fovea
