#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "graph/document.hpp"
#include "support/files.hpp"

namespace fovea {

/// Whether a `use:` names a graph file and not a plugin's node.
bool names_a_graph(std::string_view use);

/// Such as "classify/phow".
std::vector<std::string> shipped_graphs();

/// Looks for `name` as a path from `folder`, then among the shipped graphs. Throws UsageError.
fs::path find_graph(const std::string& name, const fs::path& folder);

/// The folder from which a path written at this place starts.
fs::path folder_of(const Location& at);

Document read_graph_file(const fs::path& file, Diagnostics& diagnostics);

}  // namespace fovea
