#include <fmt/ranges.h>

#include <iterator>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "fovea/text.hpp"
#include "plan/plan.hpp"
#include "report/drawing.hpp"
#include "report/node_reference.hpp"
#include "report/schema.hpp"
#include "report/text.hpp"
#include "support/json.hpp"
#include "support/names.hpp"

namespace fovea::cli {

void check_command(const Arguments& arguments) {
  const Graph graph = load_subject(arguments, load_graph_or_model, true);
  std::vector<std::string> to_fit;
  for (const NodeId node : fitting_order(graph)) to_fit.push_back(graph.nodes[node].name);
  if (arguments.json) {
    return print(
        json_text(
            {{"nodes", names_of(graph.nodes)}, {"to_fit", to_fit}, {"classes", graph.classes}}) +
        "\n");
  }
  print(printable(fmt::format(
            "{} is valid: {}, {}{}", arguments.subject, counted(std::ssize(graph.nodes), "node"),
            to_fit.empty() ? "nothing to fit" : "fitted in the order ", fmt::join(to_fit, ", "))) +
        "\n");
}

void draw_command(const Arguments& arguments) {
  std::string format = arguments.format;
  if (format.empty()) {
    const std::string suffix = lower_case(fs::path(arguments.output).extension());
    if (!arguments.output.empty() && suffix != ".svg" && suffix != ".dot" && suffix != ".gv") {
      throw UsageError("name the picture *.svg or *.dot, or give --format");
    }
    format = suffix == ".svg" ? "svg" : "dot";
  }
  const Graph graph = load_subject(arguments, load_graph_or_model, true);
  const std::string picture = format == "svg" ? graph_svg(graph) : graph_dot(graph);
  if (arguments.output.empty())
    print(picture);
  else
    write_file(arguments.output, picture);
}

void nodes_command(const Arguments& arguments) {
  const auto registry = open_registry(arguments);
  std::vector<NodeType> nodes = registry->nodes();
  const std::string& name = arguments.subject;
  if (!name.empty()) {
    std::erase_if(nodes, [&](const NodeType& node) { return !node.name.starts_with(name + "."); });
    if (nodes.empty() || host::index_of(registry->nodes(), name)) nodes = {registry->find(name)};
  }
  if (arguments.json)
    print(nodes_json(nodes));
  else if (arguments.markdown)
    print(nodes_markdown(nodes));
  else if (arguments.schema)
    print(graph_schema(nodes));
  else
    print(nodes.size() == 1 ? node_text(nodes[0]) : node_list_text(nodes));
}

}  // namespace fovea::cli
