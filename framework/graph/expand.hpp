#pragma once

#include <cstddef>

#include "graph/overrides.hpp"

namespace fovea {

inline constexpr std::size_t most_nodes = 10'000;

/// Applies overrides, substitutes `$params` and writes subgraphs out in place. In the result every
/// reference names a node by its full name. Without `may_read_files`, a subgraph is a mistake.
Document expand(Document top, Overrides& overrides, Diagnostics& diagnostics, bool may_read_files);

}  // namespace fovea
