#include "registry/registry.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "fovea/text.hpp"
#include "host/library.hpp"
#include "registry/manifest.hpp"
#include "support/installation.hpp"
#include "support/names.hpp"
#include "support/usage_error.hpp"

namespace fovea {
namespace {

std::vector<fs::path> environment_folders() {
  const char* variable = std::getenv("FOVEA_PLUGIN_PATH");
  std::istringstream list(variable ? variable : "");
  std::vector<fs::path> folders;
  // An empty entry is skipped; elsewhere it would mean the current folder.
  for (std::string entry; std::getline(list, entry, ':');) {
    if (!entry.empty()) folders.emplace_back(entry);
  }
  return folders;
}

std::string clash(const NodeType& first, const NodeType& second) {
  return message("two plugins have a node named '", first.name, "': ", first.plugin.string(),
                 " and ", second.plugin.string(), ". Rename one, or take it off the plugin path");
}

}  // namespace

const fovea_node* NodeType::code() const {
  if (own_code) return own_code;
  for (const fovea_node& node : host::load_plugin(plugin.native()).nodes) {
    if (host::describe(node) == *this) return &node;
  }
  throw Error("the plugin ", plugin.string(), " no longer declares '", name,
              "' as its manifest says. Write that again with: fovea manifest ", plugin.string());
}

Registry::Registry(const std::vector<fs::path>& folders, std::vector<NodeType> own_nodes)
    : nodes_(std::move(own_nodes)) {
  for (const fs::path& folder : folders) {
    if (!fs::is_directory(folder)) throw UsageError("there is no plugin folder ", folder.string());
    scan(folder);
  }
  for (const fs::path& folder : environment_folders()) scan(folder);
  scan(bundled_plugin_folder());
  std::stable_sort(nodes_.begin(), nodes_.end(),
                   [](const NodeType& a, const NodeType& b) { return a.name < b.name; });
  for (std::size_t i = 1; i < nodes_.size(); ++i) {
    if (nodes_[i - 1].name == nodes_[i].name) problems_.push_back(clash(nodes_[i - 1], nodes_[i]));
  }
}

void Registry::scan(const fs::path& folder) {
  const fs::path place = fs::weakly_canonical(fs::absolute(folder));
  if (std::count(searched_.begin(), searched_.end(), place) > 0) return;
  searched_.push_back(place);
  std::error_code failure;
  std::set<fs::path> plugins;
  for (const auto& entry : fs::directory_iterator(place, failure)) {
    if (entry.path().extension() == ".so") plugins.insert(entry.path());
    if (entry.path().extension() != ".missing") continue;
    std::ifstream note(entry.path());
    auto& [prefix, advice] = missing_.emplace_back();
    std::getline(std::getline(note, prefix), advice);
  }
  if (failure)
    problems_.push_back(message("cannot list ", place.string(), ": ", failure.message()));
  for (const fs::path& plugin : plugins) {
    try {
      for (host::NodeInfo& node : read_declarations(plugin))
        nodes_.push_back({std::move(node), plugin});
    } catch (const Error& error) {
      problems_.emplace_back(error.what());
    }
  }
}

const NodeType& Registry::find(const std::string& name) const {
  if (const auto index = host::index_of(nodes_, name)) {
    const std::size_t next = *index + 1;
    if (next < nodes_.size() && nodes_[next].name == name) {
      throw UsageError(clash(nodes_[*index], nodes_[next]));
    }
    return nodes_[*index];
  }
  for (const auto& [prefix, advice] : missing_) {
    if (!prefix.empty() && name.starts_with(prefix))
      throw UsageError("no plugin has a node '", name, "'. ", advice);
  }
  std::string text =
      message("no plugin has a node '", name, "'", suggestion(name, names_of(nodes_)));
  for (const fs::path& folder : searched_) text += message("\n  searched ", folder.string());
  for (const std::string& problem : problems_) text += "\n  " + problem;
  throw UsageError(text, "\n  add folders with --plugin-path or FOVEA_PLUGIN_PATH");
}

const NodeType* Registry::stream_for(const fs::path& file) const {
  const std::string suffix = lower_case(file.extension());
  for (const NodeType& node : nodes_) {
    if (node.kind == host::Kind::stream &&
        std::count(node.suffixes.begin(), node.suffixes.end(), suffix) > 0) {
      return &find(node.name);
    }
  }
  return nullptr;
}

}  // namespace fovea
