#include "graph/save.hpp"

#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/dag.hpp"
#include "graph/document.hpp"
#include "graph/load.hpp"
#include "report/text.hpp"
#include "store/key.hpp"
#include "store/model_file.hpp"
#include "support/installation.hpp"

namespace fovea {
namespace {

void emit_feeds(YAML::Emitter& out, const Graph& graph, const std::string& key,
                const std::vector<PortId>& from) {
  if (from.empty()) return;
  out << key;
  if (from.size() > 1) out << YAML::BeginSeq;
  for (const PortId& port : from) out << graph.name_of(port);
  if (from.size() > 1) out << YAML::EndSeq;
}

void emit_setting(YAML::Emitter& out, host::ParamInfo param, const Setting& setting) {
  out << param.name;
  const bool is_list = std::exchange(param.list, false);
  if (is_list) out << YAML::BeginSeq;
  for (const double number : setting.numbers) out << param.spell(number);
  for (const std::string& text : setting.texts) out << (text.starts_with('$') ? "$" + text : text);
  if (is_list) out << YAML::EndSeq;
}

void emit_fit(YAML::Emitter& out, const Graph& graph, const GraphNode& node) {
  out << "fit" << YAML::Flow << YAML::BeginMap << "views" << node.views << "hold_out"
      << fmt::to_string(node.hold_out) << "rewire" << YAML::BeginMap;
  for (const Rewire& rewire : node.rewires) {
    const GraphNode& target = graph.nodes[rewire.node];
    emit_feeds(out, graph, target.name + "." + target.type->inputs[rewire.port].name, rewire.from);
  }
  out << YAML::EndMap << YAML::EndMap;
}

void emit_node(YAML::Emitter& out, const Graph& graph, const GraphNode& node) {
  out << node.name << YAML::BeginMap;
  if (node.reuses)
    out << "reuse" << graph.nodes[*node.reuses].name;
  else
    out << "use" << node.type->name;
  out << "in" << YAML::Flow << YAML::BeginMap;
  for (std::size_t i = 0; i < node.inputs.size(); ++i)
    emit_feeds(out, graph, node.type->inputs[i].name, node.inputs[i]);
  out << YAML::EndMap;
  if (!node.reuses) {
    out << "with" << YAML::Flow << YAML::BeginMap;
    for (std::size_t i = 0; i < node.settings.size(); ++i)
      emit_setting(out, node.type->params[i], node.settings[i]);
    out << YAML::EndMap;
  }
  if (node.views > 1 || node.hold_out > 0 || !node.rewires.empty()) emit_fit(out, graph, node);
  out << YAML::EndMap;
}

std::string yaml_of(const Graph& graph, const std::set<NodeId>& left_out) {
  YAML::Emitter out;
  out << YAML::BeginMap << "fovea" << graph_format << "about" << graph.about;
  out << "nodes" << YAML::BeginMap;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (!left_out.contains(id)) emit_node(out, graph, graph.nodes[id]);
  }
  out << YAML::EndMap << "outputs" << YAML::BeginMap;
  for (const GraphOutput& output : graph.outputs) out << output.name << graph.name_of(output.from);
  out << YAML::EndMap << YAML::EndMap;
  return message(out.c_str(), "\n");
}

}  // namespace

std::string resolved_yaml(const Graph& graph) {
  return yaml_of(graph, {});
}

std::string versions_comment(const Graph& graph) {
  std::set<fs::path> plugins;
  for (const GraphNode& node : graph.nodes) plugins.insert(node.type->plugin);
  std::string text = message("# fovea ", version(), "\n# seed ", graph.seed, "\n");
  for (const fs::path& plugin : plugins)
    text += message("# plugin ", printable(plugin.filename().native()), " ",
                    Key().with_content(plugin).hex(), "\n");
  return text;
}

ModelFile snapshot_of(const Graph& graph) {
  ModelFile model{resolved_yaml(graph), graph.seed, graph.classes, graph.training_record};
  for (const GraphNode& node : graph.nodes) {
    if (node.state) model.states.emplace(node.name, node.state);
  }
  return model;
}

Graph cut_at(const Graph& graph, PortId output) {
  const Dag dag = Dag::of_fitting(graph);
  const std::vector<NodeId> all = dag.order();
  std::set<NodeId> left_out(all.begin(), all.end());
  for (const NodeId id : dag.upstream({output.node, graph.source_id()})) left_out.erase(id);
  Graph ended = graph;
  ended.outputs = {{"prediction", {}, output}};
  ModelFile snapshot = snapshot_of(graph);
  snapshot.graph = yaml_of(ended, left_out);
  Graph part = load_snapshot(snapshot, graph.file, {graph.registry});
  part.is_loaded_model = graph.is_loaded_model;
  return part;
}

void save_model(const Graph& graph, const fs::path& file) {
  write_model_file(snapshot_of(graph), file);
}

}  // namespace fovea
