#include "graph/overrides.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "support/names.hpp"

namespace fovea {

Overrides::Overrides(const std::vector<std::string>& options, Diagnostics& diagnostics)
    : diagnostics_(diagnostics) {
  for (const std::string& option : options) {
    const Location at{"--set " + option};
    const std::size_t equals = option.find('=');
    if (equals == std::string::npos) {
      diagnostics.error(at, "write it as node.parameter=value");
      continue;
    }
    const std::string key = option.substr(0, equals);
    const std::string text = option.substr(equals + 1);
    const std::size_t dot = key.rfind('.');
    const YamlPtr value = text.starts_with('[') ? parse_yaml(text, at.file, diagnostics, false)
                                                : Yaml::scalar(at, text);
    entries_.push_back({dot == std::string::npos ? "" : scoped_name(key.substr(0, dot)),
                        {key.substr(dot + 1), at, value}});
  }
}

void Overrides::replace_use(const Yaml::Entry& setting, const std::string& full_name,
                            NodeSpec& node) {
  const std::string& replacement = setting.value->text;
  if (node.use && node.use->name == replacement) return;
  if (node.use && !node.with.empty()) {
    diagnostics_.notes.push_back(fmt::format(
        "{} is now {}; dropped the parameters that belonged to {}: {}", dotted_name(full_name),
        replacement, node.use->name, fmt::join(names_of(node.with), ", ")));
  }
  node.use = {replacement, setting.at};
  node.reuse.reset();
  node.from.reset();
  node.with.clear();
}

void Overrides::apply(const std::string& full_name, NodeSpec& node) {
  seen_nodes_.push_back(dotted_name(full_name));
  // `use` goes first, so that parameters meant for the new node survive in any order.
  for (const auto& [target, setting] : entries_) {
    if (target == full_name && setting.name == "use") replace_use(setting, full_name, node);
  }
  for (const Entry& entry : entries_) {
    if (entry.node != full_name || entry.setting.name == "use") continue;
    std::erase_if(node.with,
                  [&](const Yaml::Entry& old) { return old.name == entry.setting.name; });
    node.with.push_back(entry.setting);
  }
}

std::vector<Yaml::Entry> Overrides::graph_params() const {
  std::vector<Yaml::Entry> params;
  for (const auto& [node, setting] : entries_) {
    if (node.empty()) params.push_back(setting);
  }
  return params;
}

void Overrides::report_unused() const {
  for (const auto& [node, setting] : entries_) {
    const std::string name = dotted_name(node);
    if (!name.empty() && std::count(seen_nodes_.begin(), seen_nodes_.end(), name) == 0) {
      diagnostics_.error(setting.at, "the graph has no node '", name, "'",
                         suggestion(name, seen_nodes_));
    }
  }
}

}  // namespace fovea
