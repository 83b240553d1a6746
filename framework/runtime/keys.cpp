#include "runtime/keys.hpp"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "runtime/library_key.hpp"
#include "support/installation.hpp"

namespace fovea {
namespace {

/// The line of /proc/cpuinfo that lists the instruction sets, from which kernels pick their target.
std::string processor_features() {
  std::ifstream info("/proc/cpuinfo");
  std::string line;
  while (std::getline(info, line) && !line.starts_with("flags") && !line.starts_with("Features")) {
  }
  return line;
}

/// The parameter values that may name a file which the node reads. A fitted node has the content
/// in its state.
std::vector<std::string> list_possible_paths(const Graph& graph, NodeId id) {
  const GraphNode& node = graph.nodes[id];
  std::vector<std::string> paths;
  if (graph.nodes[node.reuses.value_or(id)].state) return paths;
  for (const auto& [param, setting] : std::views::zip(node.type->params, node.settings)) {
    if (!param.is_literal && param.choices.empty()) paths.append_range(setting.texts);
  }
  std::erase(paths, "");
  return paths;
}

}  // namespace

bool is_cacheable(const Graph& graph, NodeId id) {
  return !graph.nodes[id].type->closure &&
         (!graph.is_loaded_model || list_possible_paths(graph, id).empty());
}

Key key_of_node(const Graph& graph, NodeId id) {
  static const Key host = get_library_key(library_file()).with(processor_features());
  const GraphNode& node = graph.nodes[id];
  Key key = host.with(get_library_key(node.type->plugin)).with(node.type->name).with(node.name);
  for (const Setting& setting : node.settings) {
    key = key.with(setting.numbers.size()).with(setting.texts.size());
    for (const double number : setting.numbers)
      key = key.with(std::bit_cast<std::uint64_t>(number));
    for (const std::string& text : setting.texts) key = key.with(text);
  }
  if (!graph.is_loaded_model) {
    for (const std::string& path : list_possible_paths(graph, id))
      key = key.with(path).with_content(path);
  }
  return key.with(graph.nodes[node.reuses.value_or(id)].state);
}

std::vector<Key> keys_of_steps(const Graph& graph, const Plan& plan,
                               std::span<const char* const> classes) {
  Key shared = Key().with(graph.seed);
  for (const char* name : classes) shared = shared.with(name);
  std::vector<Key> keys;
  std::vector<Key> of_slots;
  for (const Step& step : plan.steps) {
    Key key = shared.with(key_of_node(graph, step.node));
    for (const std::vector<SlotId>& port : step.inputs) {
      key = key.with(port.size());
      for (const SlotId slot : port) key = key.with(of_slots[slot]);
    }
    for (std::size_t port = 0; port < step.output_count; ++port) of_slots.push_back(key.with(port));
    keys.push_back(key);
  }
  return keys;
}

}  // namespace fovea
