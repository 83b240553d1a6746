#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fovea/value.hpp"
#include "graph/diagnostics.hpp"
#include "registry/registry.hpp"
#include "store/training_record.hpp"

namespace fovea {

using NodeId = std::size_t;

/// One output of one node.
struct PortId {
  NodeId node = 0;
  std::size_t port = 0;

  auto operator<=>(const PortId&) const = default;
};

/// For each input port of a node, the outputs that feed it.
using Feeds = std::vector<std::vector<PortId>>;

struct Rewire {
  NodeId node = 0;
  std::size_t port = 0;
  std::vector<PortId> from;
};

struct GraphNode {
  std::string name;
  Location at;
  const NodeType* type = nullptr;
  std::vector<Setting> settings{};
  Feeds inputs{};
  std::optional<NodeId> reuses{};  ///< the estimator whose state this node shares
  Value state{};                   ///< of an estimator, once fitted or imported
  int views = 1;
  double hold_out = 0;  ///< the share of the training items that this estimator has to itself
  std::vector<Rewire> rewires{};

  bool is(host::Kind kind) const { return type->kind == kind; }
  bool is_sink() const { return type->outputs.empty() && !is(host::Kind::reducer); }
  bool needs_fitting() const { return is(host::Kind::estimator) && !reuses && !state; }
};

struct GraphOutput {
  std::string name;
  Location at;
  PortId from;
};

/// A checked graph, and what has been fitted of it. With every state present it is a model.
struct Graph {
  std::shared_ptr<const Registry> registry;
  std::string file;
  std::string about;
  std::vector<GraphNode> nodes;
  std::vector<GraphOutput> outputs;
  std::optional<NodeId> source;    ///< absent only in a subgraph
  bool is_loaded_model = false;    ///< then no file that a parameter names may be opened
  double raised_decoded_side = 0;  ///< above 0 if the source's setting follows the working size

  std::uint64_t seed = 0;
  std::vector<std::string> classes;
  TrainingRecord training_record;

  NodeId source_id() const {
    if (!source) throw UsageError("a subgraph cannot run by itself");
    return *source;
  }
  const host::PortInfo& output_info(PortId id) const {
    return nodes[id.node].type->outputs[id.port];
  }
  /// Calls `visit` with each output that feeds the node, in any pass.
  template <class Visit>
  void for_each_feed(NodeId node, const Visit& visit) const {
    for (const auto& port : nodes[node].inputs) std::for_each(port.begin(), port.end(), visit);
    for (const Rewire& rewire : nodes[node].rewires)
      std::for_each(rewire.from.begin(), rewire.from.end(), visit);
  }
  /// Whether the node is fed straight from an output that is declared as truth.
  bool reads_truth(NodeId node) const {
    bool found = false;
    for_each_feed(node, [&](PortId from) { found |= output_info(from).truth; });
    return found;
  }
  /// Such as "data.image".
  std::string name_of(PortId id) const { return nodes[id.node].name + "." + output_info(id).name; }
};

}  // namespace fovea
