#include "report/node_reference.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "registry/manifest.hpp"
#include "support/json.hpp"

namespace fovea {
namespace {

std::string summary(const NodeType& node) {
  const std::size_t stop = node.help.find(". ");
  return node.help.substr(0, stop == std::string::npos ? stop : stop + 1);
}

std::string port_type(const host::PortInfo& port) {
  return fmt::format("{}{}{}{}{}", port.list ? "list of " : "", port.type,
                     port.optional ? ", optional" : "", port.fit_only ? ", fit only" : "",
                     port.truth ? ", truth" : "");
}

std::string default_text(const host::ParamInfo& param) {
  const std::string text = param.spell(param.default_value);
  return text.empty() ? "\"\"" : text;
}

/// An entry for a graph's `nodes`, with the defaults spelt out.
std::string example(const NodeType& node) {
  if (node.kind == host::Kind::stream) {
    return fmt::format("# Not placed in a graph: 'fovea predict' uses it for {}\n",
                       fmt::join(node.suffixes, " "));
  }
  std::vector<std::string> inputs;
  std::vector<std::string> params;
  inputs.reserve(node.inputs.size());
  for (const host::PortInfo& port : node.inputs) {
    inputs.push_back(
        fmt::format(fmt::runtime(port.list ? "{}: [NODE, NODE]" : "{}: NODE"), port.name));
  }
  params.reserve(node.params.size());
  for (const host::ParamInfo& param : node.params)
    params.push_back(param.name + ": " + default_text(param));
  std::string text =
      fmt::format("{}:\n  use: {}\n", node.name.substr(node.name.rfind('.') + 1), node.name);
  if (!inputs.empty()) text += fmt::format("  in: {{{}}}\n", fmt::join(inputs, ", "));
  if (!params.empty()) text += fmt::format("  with: {{{}}}\n", fmt::join(params, ", "));
  return text;
}

std::string ports_text(const char* title, const std::vector<host::PortInfo>& ports) {
  std::string text = ports.empty() ? "" : fmt::format("\n{}\n", title);
  for (const auto& port : ports)
    text += fmt::format("  {} ({})\n      {}\n", port.name, port_type(port), port.help);
  return text;
}

std::string ports_markdown(const char* side, const std::vector<host::PortInfo>& ports) {
  std::string text;
  for (const auto& port : ports)
    text += fmt::format("| {} | `{}` | {} | {} |\n", side, port.name, port_type(port), port.help);
  return text;
}

}  // namespace

std::string node_list_text(const std::vector<NodeType>& nodes) {
  std::size_t width = 0;
  for (const NodeType& node : nodes) width = std::max(width, node.name.size());
  std::string text;
  for (const NodeType& node : nodes)
    text += fmt::format("{:<{}}  {}\n", node.name, width, summary(node));
  return text;
}

std::string node_text(const NodeType& node) {
  std::string text = fmt::format("{} ({}, in {})\n{}\n", node.name, name_of(node.kind),
                                 node.plugin.string(), node.help);
  text += ports_text("Inputs", node.inputs) + ports_text("Outputs", node.outputs);
  if (!node.params.empty()) text += "\nParameters\n";
  for (const host::ParamInfo& param : node.params) {
    text += fmt::format("  {} = {} ({})\n      {}\n", param.name, default_text(param),
                        param.expectation(), param.help);
  }
  return text + "\nExample\n" + example(node);
}

std::string nodes_json(const std::vector<NodeType>& nodes) {
  Json list = Json::array();
  for (const NodeType& node : nodes) {
    list.push_back(json_of(node));
    list.back()["plugin"] = node.plugin.string();
  }
  return json_text(list) + "\n";
}

std::string nodes_markdown(const std::vector<NodeType>& nodes) {
  std::string text =
      "# Nodes\n\nWritten by `fovea nodes --markdown` from the nodes' declarations.\n\n"
      "| Node | Kind | Does |\n|---|---|---|\n";
  for (const NodeType& node : nodes) {
    std::string anchor = node.name;
    std::erase(anchor, '.');
    text += fmt::format("| [{}](#{}) | {} | {} |\n", node.name, anchor, name_of(node.kind),
                        summary(node));
  }
  for (const NodeType& node : nodes) {
    text += fmt::format("\n## {}\n\n{}\n\n| | Name | Takes | Meaning |\n|---|---|---|---|\n",
                        node.name, node.help);
    text += ports_markdown("input", node.inputs) + ports_markdown("output", node.outputs);
    for (const host::ParamInfo& param : node.params) {
      text += fmt::format("| parameter | `{}` | {} | {} |\n", param.name, param.expectation(),
                          param.help);
    }
    text += fmt::format("\n```yaml\n{}```\n", example(node));
  }
  return text;
}

}  // namespace fovea
