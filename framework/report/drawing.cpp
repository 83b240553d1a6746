#include "report/drawing.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "graph/document.hpp"
#include "graph/structure.hpp"
#include "report/text.hpp"

namespace fovea {
namespace {

/// For use inside a quoted DOT string, where Graphviz also reads HTML entities.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') safe += '\\';
    safe += letter;
    if (letter == '&') safe += "amp;";
  }
  return safe;
}

const char* colour_of(const GraphNode& node) {
  if (node.is(host::Kind::source)) return "#dbeafe";
  if (node.is(host::Kind::estimator)) return "#fde9c8";
  return node.is(host::Kind::reducer) ? "#d9f2dd" : "#f3f4f6";
}

std::string node_dot(const GraphNode& node, NodeId id) {
  std::string opening;
  std::string closing;
  std::size_t start = 0;
  for (std::size_t end = 0; (end = node.name.find(scope_separator, start)) != std::string::npos;
       start = end + 1) {
    opening +=
        fmt::format(R"(subgraph "cluster {}" {{ label="{}"; )", escaped(node.name.substr(0, end)),
                    escaped(node.name.substr(start, end - start)));
    closing += " }";
  }
  std::string label = escaped(node.name.substr(start)) + "\\n" + escaped(node.type->name);
  for (std::size_t i = 0; i < node.settings.size(); ++i) {
    const host::ParamInfo& param = node.type->params[i];
    if (node.settings[i] != param.default_value)
      label += "\\n" + escaped(param.name + ": " + param.spell(node.settings[i]));
  }
  return fmt::format("  {}n{} [label=\"{}\", fillcolor=\"{}\"];{}\n", opening, id, label,
                     colour_of(node), closing);
}

std::string edge_dot(NodeId from, std::string_view to, std::string_view label, const char* style) {
  return fmt::format("  n{} -> {} [label=\" {}\", style={}];\n", from, to, escaped(label), style);
}

std::string edges_into(const Graph& graph, NodeId id, const std::set<PortId>& truth) {
  const GraphNode& node = graph.nodes[id];
  const std::string target = message("n", id);
  std::string dot;
  for (std::size_t port = 0; port < node.inputs.size(); ++port) {
    for (const PortId& from : node.inputs[port]) {
      dot += edge_dot(from.node, target, node.type->inputs[port].name,
                      truth.contains(from) ? "dashed" : "solid");
    }
  }
  if (node.reuses) dot += edge_dot(*node.reuses, target, "state", "dotted");
  for (const Rewire& rewire : node.rewires) {
    for (const PortId& from : rewire.from)
      dot += edge_dot(from.node, message("n", rewire.node), "to fit " + node.name, "dotted");
  }
  return dot;
}

}  // namespace

std::string graph_dot(const Graph& graph) {
  std::string dot = R"(digraph fovea {
  graph [fontname="sans-serif", fontsize=11, style=rounded, color="#9ca3af", labeljust=l, ranksep=0.25];
  node [fontname="sans-serif", fontsize=11, shape=box, style="rounded,filled", color="#6b7280"];
  edge [fontname="sans-serif", fontsize=9, color="#6b7280"];
)";
  const std::set<PortId> truth = truth_ports(graph);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) dot += node_dot(graph.nodes[id], id);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) dot += edges_into(graph, id, truth);
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    dot += fmt::format("  out{} [label=\"{}\", shape=plaintext, style=solid];\n", i,
                       escaped(graph.outputs[i].name));
    dot += edge_dot(graph.outputs[i].from.node, message("out", i), "", "solid");
  }
  return dot + "}\n";
}

std::string graph_svg(const Graph& graph) {
  PendingFile source(fs::temp_directory_path() / "graph.dot");
  const PendingFile picture(fs::temp_directory_path() / "graph.svg");
  source.append(graph_dot(graph));
  std::array<const char*, 6> command{
      "dot", "-Tsvg", "-o", picture.path().c_str(), source.path().c_str(), nullptr};
  pid_t child = 0;
  if (posix_spawnp(&child, "dot", nullptr, nullptr, const_cast<char**>(command.data()), environ) !=
      0) {
    throw Error("SVG needs Graphviz's 'dot' program. Install the package graphviz, or write DOT");
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    throw Error("Graphviz could not draw the graph");
  return read_file(picture.path());
}

}  // namespace fovea
