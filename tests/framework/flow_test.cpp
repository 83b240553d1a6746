#include <oneapi/tbb/global_control.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <vector>

#include "support/graph_test.hpp"

namespace fovea {
namespace {

/// A random graph of summing nodes, and what a plain loop makes of it.
class RandomDag {
 public:
  explicit RandomDag(Random& random) : unreadable_(static_cast<int>(random.below(40))) {
    nodes_.resize(1 + random.below(12));
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      Node& node = nodes_[i];
      node.use = std::array{"sum", "sum", "sum", "batched_sum", "running_sum"}[random.below(5)];
      for (Index inputs = 1 + random.below(3); inputs > 0; --inputs)
        node.inputs.push_back(random.below(static_cast<Index>(i) + 1));
      node.add = static_cast<int>(random.below(100));
      node.fail_every = random.below(3) == 0 ? static_cast<int>(2 + random.below(9)) : 0;
      node.delay = random.below(4) == 0 ? 200 : 0;
    }
  }

  std::string yaml() const {
    std::string text = message(
        "fovea: 1\nnodes:\n  n0: {use: test.numbers, with: {unreadable: ", unreadable_, "}}\n");
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      const Node& node = nodes_[i];
      text += message("  n", i + 1, ": {use: test.", node.use, ", in: [");
      for (const Index input : node.inputs) text += message("n", input, ",");
      text += message("], with: {add: ", node.add, ", fail_every: ", node.fail_every,
                      ", delay: ", node.delay, "}}\n");
    }
    return text;
  }

  /// Every node's value for the next item, with -1 for none.
  std::vector<int> expected(int item) {
    std::vector<int> values{item == unreadable_ ? -1 : item};
    for (Node& node : nodes_) {
      int total = node.add + (node.use == "running_sum" ? node.previous : 0);
      bool failed = false;
      for (std::size_t k = 0; k < node.inputs.size(); ++k) {
        failed |= values[node.inputs[k]] < 0;
        total += static_cast<int>(k + 1) * values[node.inputs[k]];
      }
      total %= 1009;
      failed |= node.fail_every > 0 && total % node.fail_every == 0;
      if (!failed) node.previous = total;
      values.push_back(failed ? -1 : total);
    }
    return values;
  }

 private:
  struct Node {
    std::string use;
    std::vector<Index> inputs;
    int add = 0;
    int fail_every = 0;
    int delay = 0;
    int previous = 0;
  };

  int unreadable_;
  std::vector<Node> nodes_;
};

class FlowTest : public GraphTest {
 protected:
  void check_random_dag(int seed) {
    Random random(seed);
    RandomDag dag(random);
    SCOPED_TRACE(dag.yaml());
    const Graph graph = load_text(dag.yaml());
    Session threaded({.threads = std::array{1, 2, 3, 8}[seed % 4]});
    Goal goal;
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      if (id + 1 == graph.nodes.size() || random.below(2) == 0) goal.outputs.push_back({id, 0});
    }
    const Program program(graph, goal, threaded, seed);
    const Dataset data(graph, threaded, message(1 + random.below(150)));

    std::atomic<Index> in_flight = 0;
    Index most_in_flight = 0;
    Feed inner = data.feed();
    const auto next = [&] {
      auto ticket = inner.next();
      if (ticket) most_in_flight = std::max(most_in_flight, ++in_flight);
      return ticket;
    };
    const Feed feed{next, random.below(4) == 0 ? 0 : inner.total};
    int delivered = 0;
    run_flow(program, feed, [&](const Packet& packet) {
      EXPECT_EQ(packet.ticket.index, delivered);
      const std::vector<int> expected = dag.expected(delivered++);
      bool lacks_output = expected[0] < 0;
      for (std::size_t i = 0; i < goal.outputs.size(); ++i) {
        const Value& value = packet.slots[program.plan().results[i]].value;
        EXPECT_EQ(value ? value["rows"].value<float>() : -1, expected[goal.outputs[i].node]);
        lacks_output |= !value;
      }
      EXPECT_EQ(packet.failure.has_value(), lacks_output);
      --in_flight;
    });
    EXPECT_EQ(delivered, data.size());
    EXPECT_LE(most_in_flight, in_flight_limit(program, feed));
  }

  tbb::global_control more_threads_than_cores{tbb::global_control::max_allowed_parallelism, 8};
};

TEST_F(FlowTest, RandomDagsGiveWhatASerialLoopGives) {
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) check_random_dag(seed);
}

TEST_F(FlowTest, AnExceptionFromTheSinkEndsThePassEarly) {
  const Graph graph = load(
      "  a: {use: test.batched_sum, in: data}\n  b: {use: test.running_sum, in: data}\n  c: {use: "
      "test.sum, in: [a, b]}");
  const Dataset data(graph, session, "5000");
  for (int stop = 0; stop < 40; ++stop) {
    const Program program(graph, {{{3, 0}}}, session, 0);
    Feed inner = data.feed();
    Index fed = 0;
    const Feed feed{[&] { return ++fed, inner.next(); }, inner.total};
    const auto sink = [&](const Packet& packet) {
      if (packet.position == stop) throw Error("enough");
    };
    EXPECT_EQ(error_of([&] { run_flow(program, feed, sink); }), "enough");
    EXPECT_LE(fed, stop + in_flight_limit(program, feed));
  }
}

TEST_F(FlowTest, APlanDropsUnusedNodesAndFusesChains) {
  const Graph graph = load(
      "  a: {use: test.sum, in: data}\n  unused: {use: test.sum, in: a}\n  b: {use: test.sum, in: "
      "[a, data]}\n"
      "  left: {use: test.sum, in: b}\n  right: {use: test.sum, in: b}\n  join: {use: test.sum, "
      "in: [left, right]}");
  const Plan plan = plan_pass(graph, {{{6, 0}}});
  EXPECT_EQ(plan.steps.size(), 6);
  ASSERT_EQ(plan.stages.size(), 4);
  EXPECT_THAT(plan.stages[0].steps, ElementsAre(0, 1, 2));
  EXPECT_THAT(plan.stages[0].successors, ElementsAre(1, 2));
  EXPECT_EQ(plan.stages[3].predecessors, 2);
}

}  // namespace
}  // namespace fovea
