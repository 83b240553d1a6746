#include "graph/connect.hpp"

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/settings.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

using host::Kind;

class Connector {
 public:
  Connector(const Document& document, Graph& graph, Diagnostics& diagnostics)
      : specs_(document.nodes), graph_(graph), diagnostics_(diagnostics) {}

  void add_nodes(const std::vector<Value>& states) {
    for (const NodeSpec& spec : specs_) {
      const NodeId id = graph_.nodes.size();
      ids_.emplace(spec.name, id);
      graph_.nodes.push_back({.name = spec.name, .at = spec.at, .state = states[id]});
      if (spec.use) choose_type(*spec.use, spec, graph_.nodes.back());
    }
    for (NodeId id = 0; id < specs_.size(); ++id) {
      if (const auto& reuse = specs_[id].reuse) share_state(*reuse, specs_[id], graph_.nodes[id]);
    }
    for (NodeId id = 0; id < specs_.size(); ++id) {
      if (!graph_.nodes[id].type) continue;
      connect_inputs(specs_[id], graph_.nodes[id]);
      read_fit(specs_[id], graph_.nodes[id]);
    }
  }

  void add_output(const Link& link) {
    if (link.from.size() != 1 && !link.unresolved) {
      diagnostics_.error(link.at, "the output '", link.name, "' must name one node");
    }
    for (const Reference& reference : link.from) {
      if (const auto from = find_output(reference))
        graph_.outputs.push_back({link.name, link.at, *from});
    }
  }

 private:
  void choose_type(const Name& use, const NodeSpec& spec, GraphNode& node) {
    try {
      node.type = &graph_.registry->find(use.name);
    } catch (const UsageError& error) {
      diagnostics_.error(use.at, error.what());
      return;
    }
    node.settings = read_settings(*node.type, spec.with, diagnostics_);
    if (node.is(Kind::stream)) {
      diagnostics_.error(use.at, use.name,
                         " is not placed in a graph; 'predict' picks it for the files it reads");
    }
  }

  std::optional<NodeId> find_node(const std::string& name, const Location& at) {
    if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
    std::vector<std::string> known;
    known.reserve(specs_.size());
    for (const NodeSpec& spec : specs_) known.push_back(dotted_name(spec.name));
    diagnostics_.error(at, "there is no node '", dotted_name(name), "'",
                       suggestion(dotted_name(name), known));
    return std::nullopt;
  }

  void share_state(const Name& reuse, const NodeSpec& spec, GraphNode& node) {
    const auto id = find_node(reuse.name, reuse.at);
    if (!id) return;
    const GraphNode& original = graph_.nodes[*id];
    if (specs_[*id].reuse || (original.type && !original.is(Kind::estimator))) {
      diagnostics_.error(reuse.at, "'", reuse.name,
                         "' is not itself fitted, so it has no state to reuse");
      return;
    }
    for (const Yaml::Entry& entry : spec.with) {
      diagnostics_.error(entry.at, "'", node.name, "' takes its parameters from '", reuse.name,
                         "'");
    }
    node.reuses = id;
    node.type = original.type;
    node.settings = original.settings;
  }

  std::optional<PortId> find_output(const Reference& reference) {
    const NodeId id = ids_.at(reference.node);
    const NodeType* type = graph_.nodes[id].type;
    if (!type) return std::nullopt;
    const auto port =
        find_port(type->outputs, reference.port, reference.at, "output", graph_.nodes[id]);
    return port ? std::optional(PortId{id, *port}) : std::nullopt;
  }

  std::optional<std::size_t> find_port(const std::vector<host::PortInfo>& ports,
                                       const std::string& name, const Location& at,
                                       const char* side, const GraphNode& node) {
    if (name.empty() && !ports.empty()) return 0;
    const auto port = host::index_of(ports, name);
    if (!port) {
      diagnostics_.error(
          at, "'", node.name, "' (", node.type->name, ") has no ", side,
          name.empty() ? "s" : message(" '", name, "'", suggestion(name, names_of(ports))));
    }
    return port;
  }

  std::vector<PortId> feeds(const Link& link, const GraphNode& node, const host::PortInfo& port) {
    if (!link.unresolved && (link.from.empty() || (link.from.size() > 1 && !port.list))) {
      diagnostics_.error(link.at, node.name, ".", port.name, " takes ",
                         port.list ? "at least " : "", "one value, not ", link.from.size());
    }
    std::vector<PortId> all;
    for (const Reference& reference : link.from) {
      const auto from = find_output(reference);
      if (!from) continue;
      if (const std::string& type = graph_.output_info(*from).type; type != port.type) {
        diagnostics_.error(reference.at, node.name, ".", port.name, " takes ", port.type, ", but ",
                           graph_.name_of(*from), " gives ", type);
      }
      all.push_back(*from);
    }
    return all;
  }

  void connect_inputs(const NodeSpec& spec, GraphNode& node) {
    const auto& ports = node.type->inputs;
    node.inputs.resize(ports.size());
    std::vector<bool> given(ports.size());
    bool misnamed = false;
    for (const Link& link : spec.inputs) {
      const auto port = find_port(ports, link.name, link.at, "input", node);
      misnamed |= !port;
      if (!port) continue;
      given[*port] = true;
      node.inputs[*port] = feeds(link, node, ports[*port]);
    }
    for (std::size_t i = 0; i < ports.size() && !misnamed; ++i) {
      if (given[i] || ports[i].optional || (ports[i].fit_only && !node.needs_fitting())) continue;
      diagnostics_.error(spec.at, "'", node.name, "' (", node.type->name, ") needs its input '",
                         ports[i].name, "', of type ", ports[i].type);
    }
  }

  void read_fit(const NodeSpec& spec, GraphNode& node) {
    if (spec.fit && (!node.is(Kind::estimator) || node.reuses)) {
      diagnostics_.error(*spec.fit, "'", node.name, "' is not fitted, so it takes no 'fit'");
    }
    node.views = spec.views;
    node.hold_out = spec.hold_out;
    for (const auto& [name, link] : spec.rewires) {
      const auto id = find_node(name, link.at);
      if (!id || !graph_.nodes[*id].type) continue;
      const GraphNode& target = graph_.nodes[*id];
      if (const auto port = find_port(target.type->inputs, link.name, link.at, "input", target)) {
        node.rewires.push_back({*id, *port, feeds(link, target, target.type->inputs[*port])});
      }
    }
  }

  const std::vector<NodeSpec>& specs_;
  Graph& graph_;
  Diagnostics& diagnostics_;
  std::map<std::string, NodeId> ids_;
};

}  // namespace

void connect(const Document& document, const std::vector<Value>& states, Graph& graph,
             Diagnostics& diagnostics) {
  Connector connector(document, graph, diagnostics);
  connector.add_nodes(states);
  for (const Link& output : document.outputs) connector.add_output(output);
}

}  // namespace fovea
