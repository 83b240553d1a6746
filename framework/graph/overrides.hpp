#pragma once

#include <string>
#include <vector>

#include "graph/document.hpp"

namespace fovea {

/// The `--set node.key=value` options of one command.
class Overrides {
 public:
  Overrides(const std::vector<std::string>& options, Diagnostics& diagnostics);

  /// Applies those for the node with this full name.
  void apply(const std::string& full_name, NodeSpec& node);
  /// Those with no node in front, which set the graph's own `params`.
  std::vector<Yaml::Entry> graph_params() const;
  /// Call it last.
  void report_unused() const;

 private:
  struct Entry {
    std::string node;
    Yaml::Entry setting;
  };

  void replace_use(const Yaml::Entry& setting, const std::string& full_name, NodeSpec& node);

  Diagnostics& diagnostics_;
  std::vector<Entry> entries_;
  std::vector<std::string> seen_nodes_;
};

}  // namespace fovea
