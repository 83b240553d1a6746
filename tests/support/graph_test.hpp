#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/load.hpp"
#include "jobs/train.hpp"
#include "support/support.hpp"

namespace fovea {

/// A fixture for tests that load and run graphs of the nodes in test_nodes.cpp.
class GraphTest : public ::testing::Test, public Observer {
 protected:
  /// Lines 1 to 3 of the file are given, so `nodes` starts on line 4.
  static std::string with_source(const std::string& nodes) {
    return "fovea: 1\nnodes:\n  data: {use: test.numbers}\n" + nodes;
  }

  Graph load_text(const std::string& text, const std::vector<std::string>& overrides = {}) {
    return load_graph(folder.write("graph.yaml", text), {registry, overrides, false, &messages});
  }
  Graph load(const std::string& nodes, const std::vector<std::string>& overrides = {}) {
    return load_text(with_source(nodes), overrides);
  }
  std::string mistake(const std::string& nodes, const std::vector<std::string>& overrides = {}) {
    return error_of([&] { load(nodes, overrides); });
  }

  Graph trained(const std::string& nodes, int items) {
    Graph graph = load(nodes);
    train(graph, Dataset(graph, session, message(items)), session);
    return graph;
  }

  static const GraphNode& node(const Graph& graph, const std::string& name) {
    return graph.nodes.at(host::index_of(graph.nodes, name).value_or(graph.nodes.size()));
  }

  /// The elements of the graph's first output, for the numbers below `items`.
  std::vector<float> outputs(const Graph& graph, int items) {
    const Program program(graph, {{graph.outputs.at(0).from}}, session, 0);
    const Dataset data(graph, session, message(items));
    std::vector<float> all;
    run_flow(program, data.feed(), [&](const Packet& packet) {
      if (packet.failure) throw Error(packet.failure->text);
      for (const float value :
           packet.slots[program.plan().results[0]].value["rows"].values<float>())
        all.push_back(value);
    });
    return all;
  }

  void note(std::string_view text) override { messages.emplace_back(text); }
  void warning(std::string_view text) override { messages.emplace_back(text); }
  void progress(std::string_view /*task*/, Index /*done*/, Index /*total*/) override {}

  TemporaryFolder folder;
  std::shared_ptr<const Registry> registry =
      std::make_shared<Registry>(std::vector{test_plugin_folder()});
  std::vector<std::string> messages;
  Session session{{.observer = this}};
};

}  // namespace fovea
