// From a graph file or a model file to a checked Graph. Mistakes throw UsageError, all at once.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "store/model_file.hpp"

namespace fovea {

struct LoadOptions {
  std::shared_ptr<const Registry> registry;
  std::vector<std::string> overrides{};  ///< each "node.key=value"
  bool allow_subgraph = false;           ///< a file with `inputs` can be checked but not run
  std::vector<std::string>* notes = nullptr;
};

/// `name` is a path or a shipped graph's name.
Graph load_graph(const std::string& name, const LoadOptions& options);

/// Reads nothing but the file, and loads no plugin.
Graph load_model(const fs::path& file, const LoadOptions& options);

/// The graph that `snapshot_of` was given, which may lack states. `name` is for messages.
Graph load_snapshot(const ModelFile& snapshot, const std::string& name, const LoadOptions& options);

/// Whichever of the two `name` is.
Graph load_graph_or_model(const std::string& name, const LoadOptions& options);

}  // namespace fovea
