// From the options --set and --grid to the settings of each candidate.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/load.hpp"

namespace fovea {

/// The options that hold for this graph: those that start with its name and a colon, without that,
/// and those that name no graph. A graph's name is as it was typed, or its stem.
std::vector<std::string> options_for(const std::string& graph,
                                     const std::vector<std::string>& all_graphs,
                                     const std::vector<std::string>& options);

/// "node.key=value" for each axis that applies.
using Settings = std::vector<std::string>;

/// Every combination of the axes "node.key=a,b,c", or `random` draws, which also take
/// "node.key=low..high". Where "node.use" is an axis, a parameter that the stage lacks is left out
/// for that stage.
std::vector<Settings> combinations(const std::string& graph, const LoadOptions& options,
                                   const std::vector<std::string>& axes, int random,
                                   std::uint64_t seed);

/// The graph with `options.overrides` and then these.
Graph load_with(const std::string& graph, LoadOptions options, const Settings& settings);

}  // namespace fovea
