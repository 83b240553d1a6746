#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "host/declaration.hpp"
#include "support/files.hpp"

namespace fovea {

/// A node that some plugin offers.
struct NodeType : host::NodeInfo {
  fs::path plugin;
  /// In place of a plugin, the calling program may supply a node. Its results are never cached.
  const fovea_node* own_code = nullptr;
  std::shared_ptr<void> closure{};

  /// Loads the plugin, and throws if that fails or the manifest no longer describes it.
  const fovea_node* code() const;
};

/// The nodes of all plugins in the given folders, in FOVEA_PLUGIN_PATH and in the installation.
class Registry {
 public:
  explicit Registry(const std::vector<fs::path>& folders, std::vector<NodeType> own_nodes = {});

  /// Sorted by name.
  const std::vector<NodeType>& nodes() const { return nodes_; }
  /// Plugins that could not be read, and names that two plugins claim.
  const std::vector<std::string>& problems() const { return problems_; }

  /// Throws UsageError, with all that could explain it, unless exactly one plugin has this node.
  const NodeType& find(const std::string& name) const;
  /// The stream that claims this file's suffix, or null.
  const NodeType* stream_for(const fs::path& file) const;

 private:
  void scan(const fs::path& folder);

  std::vector<fs::path> searched_;
  std::vector<NodeType> nodes_;
  std::vector<std::string> problems_;
  /// From the notes of plugins that were not built: how their nodes' names start, and what to do.
  std::vector<std::pair<std::string, std::string>> missing_;
};

}  // namespace fovea
