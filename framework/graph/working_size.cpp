#include "graph/working_size.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "fovea/image.hpp"
#include "graph/dag.hpp"

namespace fovea {
namespace {

/// What the consumers of an image need of its side length, in pixels.
struct SideDemand {
  double max_declared = 0;    ///< over the paths on which a node declares a size
  bool is_unbounded = false;  ///< some path declares none, so it uses every pixel that it gets
  bool has_consumer = false;
};

/// The factor by which a node may need more input pixels along a side than its size states.
double get_scale_margin(double scale) {
  return std::max(scale, 1 / std::max(scale, 1e-6));
}

/// The demand on the node's input, given the demand on its outputs. `default_side` stands for a
/// size that the node chooses itself.
SideDemand compute_input_demand(const GraphNode& node, const SideDemand& output_demand,
                                double default_side) {
  double side = 0;
  double area = 0;
  double margin = 1;
  for (const auto& [param, setting] : std::views::zip(node.type->params, node.settings)) {
    const std::uint32_t flags = param.size_flags;
    for (const double value : setting.numbers) {
      if ((flags & FOVEA_PARAM_IMAGE_SIDE) != 0)
        side = std::max(side, value < 0 ? default_side : value);
      if ((flags & FOVEA_PARAM_IMAGE_AREA) != 0) area = std::max(area, value);
      if ((flags & FOVEA_PARAM_IMAGE_SCALE) != 0)
        margin = std::max(margin, get_scale_margin(value));
    }
  }
  if (side == 0) side = std::sqrt(area);
  const bool is_unbounded = output_demand.is_unbounded || !output_demand.has_consumer;
  if (side == 0) return {output_demand.max_declared * margin, is_unbounded};
  return {(is_unbounded ? side : std::min(side, output_demand.max_declared)) * margin, false};
}

/// The side length that the source's images need, or 0 if no node declares one.
double compute_working_side(const Graph& graph, double default_side) {
  std::vector<SideDemand> demands(graph.nodes.size());
  for (const NodeId id : Dag::of_fitting(graph).order() | std::views::reverse) {
    const SideDemand input_demand =
        compute_input_demand(graph.nodes[id], demands[id], default_side);
    graph.for_each_feed(id, [&](PortId from) {
      if (graph.output_info(from).type != Image::type) return;
      SideDemand& demand = demands[from.node];
      demand = {std::max(demand.max_declared, input_demand.max_declared),
                demand.is_unbounded || input_demand.is_unbounded, true};
    });
  }
  return demands[graph.source_id()].max_declared;
}

std::optional<std::size_t> find_decoded_side_param(const Graph& graph) {
  if (!graph.source) return std::nullopt;
  for (const auto& [index, param] :
       std::views::enumerate(graph.nodes[*graph.source].type->params)) {
    if ((param.size_flags & FOVEA_PARAM_DECODED_SIDE) != 0 &&
        param.kind == host::ParamKind::integer)
      return index;
  }
  return std::nullopt;
}

/// Overrides have no line number.
bool is_param_overridden(const NodeSpec& node, const host::ParamInfo& param) {
  const auto index = host::index_of(node.with, param.name);
  return index && node.with[*index].value->at.line == 0;
}

void set_decoded_side(Graph& graph, double side) {
  const auto index = find_decoded_side_param(graph);
  if (!index) return;
  GraphNode& source = graph.nodes[graph.source_id()];
  double& current_side = source.settings[*index].numbers.front();
  if (current_side == 0 || current_side >= side) return;
  current_side = graph.raised_decoded_side = std::min(side, source.type->params[*index].max);
}

}  // namespace

void raise_decoded_side(const Document& document, Graph& graph) {
  const auto index = find_decoded_side_param(graph);
  if (!index) return;
  const NodeId source = graph.source_id();
  const GraphNode& node = graph.nodes[source];
  if (is_param_overridden(document.nodes[source], node.type->params[*index])) return;
  const double current_side = node.settings[*index].numbers.front();
  set_decoded_side(graph, std::ceil(compute_working_side(graph, current_side)));
}

bool overrides_working_size(const Document& document, const Graph& graph) {
  for (const auto& [spec, node] : std::views::zip(document.nodes, graph.nodes)) {
    if (spec.use && spec.use->at.line == 0) return true;
    for (const host::ParamInfo& param : node.type->params) {
      if (param.size_flags != 0 && is_param_overridden(spec, param)) return true;
    }
  }
  return false;
}

void share_decoded_side(std::span<Graph* const> graphs) {
  double max_side = 0;
  for (const Graph* graph : graphs) max_side = std::max(max_side, graph->raised_decoded_side);
  for (Graph* graph : graphs) set_decoded_side(*graph, max_side);
}

}  // namespace fovea
