#include "jobs/predict.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <span>
#include <vector>

#include "fovea/rows.hpp"
#include "graph/document.hpp"
#include "graph/structure.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

std::vector<const GraphOutput*> ordered_outputs(const Graph& graph) {
  std::vector<const GraphOutput*> outputs;
  for (const GraphOutput& output : graph.outputs) {
    outputs.insert(output.name == "prediction" ? outputs.begin() : outputs.end(), &output);
  }
  return outputs;
}

void read_scores(const Graph& graph, const Scores& scores, Prediction& prediction) {
  const auto matrix = scores.matrix();
  if (scores.regions.corners) return;
  if (matrix.rows != 1 || matrix.cols != std::ssize(graph.classes) || matrix.cols == 0) {
    throw Error("the prediction has ", scores.rows.shape().text(), " scores, and the model has ",
                graph.classes.size(), " classes");
  }
  prediction.scores.assign(matrix.data, matrix.data + matrix.cols);
  const auto best = std::max_element(prediction.scores.begin(), prediction.scores.end());
  prediction.label = graph.classes[best - prediction.scores.begin()];
  prediction.score = *best;
  if (scores.is_rest(0)) {
    prediction.label = scores.rest_name;
    prediction.score = scores.rest.value<float>();
    prediction.is_class = false;
  }
  if (!scores.chosen) return;
  std::multimap<float, std::string, std::greater<>> chosen;
  for (Index c = 0; c < matrix.cols; ++c) {
    if (scores.chosen.values<std::uint8_t>()[c] != 0)
      chosen.emplace(matrix(0, c), graph.classes[c]);
  }
  prediction.labels.emplace();
  for (const auto& [score, name] : chosen) prediction.labels->push_back(name);
}

void read_group(const Groups& groups, Prediction& prediction) {
  if (groups.ids.size() != 1) return;
  prediction.label = message(groups.ids.value<int>() + 1);
  prediction.score = 0 - groups.distances.value<float>();
}

}  // namespace

std::vector<PortId> prediction_ports(const Graph& graph) {
  std::vector<PortId> ports;
  for (const GraphOutput* output : ordered_outputs(graph)) ports.push_back(output->from);
  return ports;
}

PortId find_port(const Graph& graph, const std::string& name) {
  std::vector<std::string> known;
  for (NodeId node = 0; node < graph.nodes.size(); ++node) {
    for (std::size_t port = 0; port < graph.nodes[node].type->outputs.size(); ++port) {
      const std::string full = dotted_name(graph.name_of({node, port}));
      known.push_back(port == 0 ? dotted_name(graph.nodes[node].name) : full);
      if (name != full && name != known.back()) continue;
      if (truth_ports(graph).contains({node, port})) {
        throw UsageError("'", name, "' needs truth, which predicting does not read");
      }
      return {node, port};
    }
  }
  throw UsageError("the graph has no output '", name, "'", suggestion(name, known));
}

bool detects(const Graph& graph) {
  return !graph.outputs.empty() &&
         graph.output_info(prediction_ports(graph)[0]).type == Boxes::type;
}

std::vector<Detection> detections_of(const Graph& graph, const Value& value, bool all) {
  const Boxes boxes = Boxes::from(value);
  const Tensor original = boxes.regions.in_original().corners;
  const auto corners = original.matrix<float>();
  std::vector<Detection> found;
  for (Index i = 0; i < boxes.size(); ++i) {
    if (!all && boxes.has_flag(i, Boxes::below_threshold)) continue;
    const int label = boxes.classes ? boxes.classes.values<int>()[i] : 0;
    if (boxes.classes && (label < 0 || label >= std::ssize(graph.classes))) {
      throw Error("a box has the class ", label, ", and the graph has ", graph.classes.size(),
                  ". A graph with nothing to fit names them in 'classes'");
    }
    found.push_back({corners(i, 0), corners(i, 1), corners(i, 2), corners(i, 3),
                     boxes.classes ? graph.classes[label] : "",
                     boxes.scores ? boxes.scores.values<float>()[i] : 0});
    if (!boxes.outlines) continue;
    const auto outline = boxes.outlines.matrix<float>().row(i);
    found.back().outline.assign(outline.begin(), outline.end());
  }
  return found;
}

void read_prediction(const Graph& graph, const Value& value, Prediction& prediction) {
  if (value.type() == Scores::type) read_scores(graph, Scores::from(value), prediction);
  if (value.type() == Groups::type) read_group(Groups::from(value), prediction);
  if (value.type() == Boxes::type) prediction.boxes = detections_of(graph, value, false);
}

Prediction prediction_of(const Graph& graph, std::span<const Value> results) {
  Prediction prediction;
  std::size_t result = 0;
  for (const GraphOutput* output : ordered_outputs(graph)) {
    const Value& value = results[result++];
    prediction.outputs.emplace(output->name, value);
    if (result == 1) read_prediction(graph, value, prediction);
  }
  return prediction;
}

Skipped predict(const Graph& graph, Inputs& inputs, const std::vector<PortId>& taps,
                Session& session, const std::function<void(const Predicted&)>& sink) {
  session.set_classes(graph.classes);
  Goal goal{.outputs = prediction_ports(graph), .sinks = sinks_of(graph, session, false)};
  goal.outputs.insert(goal.outputs.end(), taps.begin(), taps.end());
  if (goal.outputs.empty() && goal.sinks.empty()) {
    throw UsageError(graph.file, " has no 'outputs', and nodes that write files need --out");
  }
  const Program program(graph, goal, session, graph.seed);
  Skipped skipped;
  run_pass(program, inputs.feed(), "predicting", skipped, [&](const Packet& packet) {
    if (packet.failure) return sink({packet.ticket, packet.failure->text});
    const std::vector<Value> results = packet.results(program.plan());
    sink({packet.ticket,
          "",
          prediction_of(graph, results),
          {results.end() - std::ssize(taps), results.end()}});
  });
  session.commit_files();
  return skipped;
}

}  // namespace fovea
