#pragma once

#include <filesystem>
#include <string>

#include "graph/graph.hpp"
#include "store/model_file.hpp"

namespace fovea {

/// The graph as one YAML file, with subgraphs written out and every parameter explicit.
std::string resolved_yaml(const Graph& graph);

/// YAML comments with the seed, Fovea's version and a hash of each plugin's file.
std::string versions_comment(const Graph& graph);

/// All that a model file would hold.
ModelFile snapshot_of(const Graph& graph);

/// The part of the graph that this output needs, with that as its one output.
Graph cut_at(const Graph& graph, PortId output);

/// Writes a fitted graph, atomically. The same graph and states give the same bytes.
void save_model(const Graph& graph, const fs::path& file);

}  // namespace fovea
