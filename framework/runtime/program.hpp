#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/instance.hpp"
#include "runtime/fingerprinter.hpp"
#include "runtime/recall.hpp"
#include "runtime/session.hpp"
#include "runtime/stream_boundary.hpp"

namespace fovea {

/// The id of an item that is already in memory.
std::uint64_t content_hash(const Value& value);

host::Recipe recipe_of(const GraphNode& node);

/// Loads the node's plugin and creates it with its state. Errors name the node.
host::Instance create_node(const Graph& graph, NodeId id, Session& session);

/// A plan with its nodes created: it knows how to run a step, and not when.
class Program {
 public:
  /// `fitted` stands in for the node `goal.fitting`. `seed` is that of the run and the pass.
  Program(const Graph& graph, const Goal& goal, Session& session, std::uint64_t seed,
          const host::Instance* fitted = nullptr);

  const Graph& graph() const { return graph_; }
  const Goal& goal() const { return goal_; }
  std::uint64_t seed() const { return seed_; }
  /// What the node that is being fitted has so far.
  const Value& interim_state() const { return interim_state_; }
  const Plan& plan() const { return plan_; }
  Session& session() const { return session_; }
  const std::string& node_name(std::size_t step) const {
    return graph_.nodes[plan_.steps[step].node].name;
  }

  /// A node's failure is recorded in the packet, not thrown.
  void run(std::size_t step, Packet& packet) const;
  void run_batch(std::size_t step, std::span<Packet* const> packets) const;
  /// Runs all steps on the calling thread. Several threads may, each with its own packet.
  void run_alone(Packet& packet) const;
  /// The same, for the plan's results alone. Throws if the item fails.
  std::vector<Value> results_of(Ticket ticket) const;
  /// Runs the steps that an item passed over while it was away.
  void run_at_home(Packet& packet) const;
  /// Tells serial nodes that the pass is over.
  void finish() const;

 private:
  class Arguments;

  void load(Packet& packet, fovea_item& item) const;
  void load_what_is_needed(Packet& packet, fovea_item& item) const;
  /// Hands over the step's outputs from the cache, if it need not run.
  bool spare(std::size_t step, Packet& packet, fovea_item& item) const;
  void offer(std::size_t step, Packet& packet, const fovea_item& item, double seconds) const;
  void call(std::size_t step, Packet& packet, fovea_item& item) const;

  const Graph& graph_;
  Goal goal_;
  Value interim_state_;
  Plan plan_;
  Session& session_;
  std::uint64_t seed_;
  /// Null for the source, which comes with each ticket.
  std::vector<std::unique_ptr<host::Instance>> instances_;
  std::vector<std::uint64_t> name_hashes_;
  std::optional<Recall> recall_;
  Fingerprinter fingerprinter_;
  mutable std::mutex serial_mutex_;
  /// By step. Only serial steps use theirs, one item at a time.
  mutable std::vector<StreamBoundary> stream_boundaries_{plan_.steps.size()};
};

}  // namespace fovea
