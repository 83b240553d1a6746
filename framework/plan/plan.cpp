#include "plan/plan.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <cstddef>
#include <set>
#include <utility>
#include <vector>

#include "graph/dag.hpp"

namespace fovea {
namespace {

using Predecessors = std::vector<std::set<std::size_t>>;

std::vector<NodeId> nodes_needed(const Graph& graph, const Goal& goal) {
  std::vector<NodeId> targets{graph.source_id()};
  for (const PortId& output : goal.outputs) targets.push_back(output.node);
  targets.insert(targets.end(), goal.collectors.begin(), goal.collectors.end());
  targets.insert(targets.end(), goal.sinks.begin(), goal.sinks.end());
  return Dag::of_pass(graph, goal.fitting).upstream(targets);
}

/// Lays out the steps and slots, and returns the steps that each step waits for.
Predecessors add_steps(const Graph& graph, const Goal& goal, Plan& plan) {
  Predecessors predecessors;
  std::vector<std::size_t> step_of(graph.nodes.size());
  const auto read = [&](PortId port) {
    const SlotId slot = plan.steps[step_of[port.node]].first_output + port.port;
    ++plan.readers[slot];
    return slot;
  };
  for (const NodeId node : nodes_needed(graph, goal)) {
    const bool collects = std::count(goal.collectors.begin(), goal.collectors.end(), node) > 0;
    Step step{node,
              collects ? (goal.illustrating ? Step::Action::illustrate : Step::Action::collect)
                       : Step::Action::process,
              {},
              plan.readers.size(),
              collects ? 1 : graph.nodes[node].type->outputs.size()};
    auto& waits_for = predecessors.emplace_back();
    if (node == graph.source)
      step.action = Step::Action::load;
    else
      waits_for.insert(0);
    for (const auto& port : feeds_of(graph, node, goal.fitting)) {
      auto& slots = step.inputs.emplace_back();
      for (const PortId& from : port) {
        slots.push_back(read(from));
        waits_for.insert(step_of[from.node]);
        step.stays_home |= plan.steps[step_of[from.node]].stays_home;
        step.sees_truth |=
            graph.output_info(from).truth || plan.steps[step_of[from.node]].sees_truth;
      }
    }
    step.stays_home |= graph.nodes[node].is(host::Kind::serial);
    plan.readers.resize(step.first_output + step.output_count);
    step_of[node] = plan.steps.size();
    plan.steps.push_back(std::move(step));
  }
  for (const PortId& output : goal.outputs) plan.results.push_back(read(output));
  for (const NodeId node : goal.collectors) plan.results.push_back(read({node, 0}));
  return predecessors;
}

/// Drops each wait that another wait of the same step implies.
void reduce_transitively(Predecessors& predecessors) {
  std::vector ancestors(predecessors.size(), boost::dynamic_bitset<>(predecessors.size()));
  for (std::size_t step = 0; step < predecessors.size(); ++step) {
    for (const std::size_t earlier : predecessors[step]) ancestors[step] |= ancestors[earlier];
    std::erase_if(predecessors[step],
                  [&](std::size_t earlier) { return ancestors[step].test(earlier); });
    for (const std::size_t earlier : predecessors[step]) ancestors[step].set(earlier);
  }
}

Stage::Mode mode_of(const NodeType& type, const Step& step) {
  if (type.kind == host::Kind::serial) return Stage::Mode::serial;
  return step.action == Step::Action::process && type.batch > 1 ? Stage::Mode::batched
                                                                : Stage::Mode::parallel;
}

void add_stages(const Graph& graph, const Predecessors& predecessors, Plan& plan) {
  std::vector<int> followers(plan.steps.size());
  for (const auto& waits_for : predecessors) {
    for (const std::size_t earlier : waits_for) ++followers[earlier];
  }
  std::vector<std::size_t> stage_of(plan.steps.size());
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    const NodeType& type = *graph.nodes[plan.steps[step].node].type;
    const Stage::Mode mode = mode_of(type, plan.steps[step]);
    const auto& waits_for = predecessors[step];
    const std::size_t first = waits_for.empty() ? 0 : *waits_for.begin();
    if (mode == Stage::Mode::parallel && waits_for.size() == 1 && followers[first] == 1 &&
        plan.stages[stage_of[first]].mode == mode) {
      stage_of[step] = stage_of[first];
    } else {
      stage_of[step] = plan.stages.size();
      plan.stages.push_back({.mode = mode, .predecessors = static_cast<int>(waits_for.size())});
      for (const std::size_t earlier : waits_for)
        plan.stages[stage_of[earlier]].successors.push_back(stage_of[step]);
    }
    plan.stages[stage_of[step]].steps.push_back(step);
    // One size for all, so that the batches of different nodes never wait for each other.
    if (mode == Stage::Mode::batched)
      plan.batch = plan.batch == 1 ? type.batch : std::min(plan.batch, type.batch);
  }
}

}  // namespace

Plan plan_pass(const Graph& graph, const Goal& goal) {
  Plan plan;
  Predecessors predecessors = add_steps(graph, goal, plan);
  reduce_transitively(predecessors);
  add_stages(graph, predecessors, plan);
  return plan;
}

std::vector<NodeId> fitting_order(const Graph& graph) {
  std::vector<NodeId> order = Dag::of_fitting(graph).order();
  std::erase_if(order, [&](NodeId node) { return !graph.nodes[node].needs_fitting(); });
  return order;
}

}  // namespace fovea
