#include "jobs/pass.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "cluster/spread_pass.hpp"
#include "graph/structure.hpp"

namespace fovea {

void Skipped::add(const Ticket& ticket, const std::string& reason, Session& session) {
  const std::string name = ticket.label();
  if (session.options().strict) throw Error(name, ": ", reason);
  if (names_.contains(name)) return;
  add({name, reason});
  session.warning(message("skipped ", name, ": ", reason));
}

void run_pass(const Program& program, const Feed& feed, const std::string& task, Skipped& skipped,
              const std::function<void(const Packet&)>& sink) {
  Session& session = program.session();
  Index succeeded = 0;
  std::string first_failure;
  session.report_progress(task, 0, feed.total);
  // A rank that has a whole candidate of a search runs its passes alone.
  const Cluster* cluster = session.options().cluster;
  const bool is_spread = cluster && !cluster->is_busy() && feed.total > 0;
  (is_spread ? run_spread : run_flow)(program, feed, [&](const Packet& packet) {
    if (packet.failure) {
      skipped.add(packet.ticket, packet.failure->text, session);
      if (first_failure.empty())
        first_failure = message(packet.ticket.label(), ": ", packet.failure->text);
    } else {
      ++succeeded;
    }
    sink(packet);
    session.report_progress(task, packet.position + 1, feed.total);
  });
  if (succeeded == 0)
    throw Error("every image failed while ", task, ". The first was ", first_failure);
}

void gather(const Program& program, const Packet& packet, std::size_t result,
            host::Gatherer& gatherer) {
  const Plan& plan = program.plan();
  const SlotId slot = plan.results[result];
  const Value& rows = packet.slots[slot].value;
  try {
    if (rows) gatherer.add(rows, packet.position, packet.seed);
  } catch (const Error& error) {
    const auto makes_slot = [&](const Step& step) {
      return step.output_count > 0 && step.first_output == slot;
    };
    const auto step =
        std::find_if(plan.steps.begin(), plan.steps.end(), makes_slot) - plan.steps.begin();
    throw Error("the node '", program.node_name(step), "' cannot take ", packet.ticket.label(),
                ": ", error.what());
  }
}

void try_nodes(const Graph& graph, Session& session) {
  for (NodeId node = 0; node < graph.nodes.size(); ++node) {
    if (!graph.nodes[node].is_sink()) create_node(graph, node, session);
  }
}

void require_fitted(const Graph& graph, std::string_view remedy) {
  for (const GraphNode& node : graph.nodes) {
    if (node.needs_fitting())
      throw UsageError("the node '", node.name, "' has to be fitted first; ", remedy);
  }
}

std::vector<NodeId> sinks_of(const Graph& graph, const Session& session, bool with_truth) {
  const std::set<PortId> truth = truth_ports(graph);
  std::vector<NodeId> sinks;
  for (NodeId id = 0; id < graph.nodes.size() && !session.options().out.empty(); ++id) {
    bool reads_truth = false;
    graph.for_each_feed(id, [&](PortId from) { reads_truth |= truth.contains(from); });
    if (graph.nodes[id].is_sink() && reads_truth == with_truth) sinks.push_back(id);
  }
  return sinks;
}

}  // namespace fovea
