#include "cli/outputs.hpp"

#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fovea/rows.hpp"
#include "graph/save.hpp"
#include "report/page.hpp"
#include "report/predictions.hpp"
#include "store/cache.hpp"
#include "store/model_file.hpp"
#include "support/installation.hpp"

namespace fovea::cli {
namespace {

/// The margin is for the graph, the manifest and the data about the training items.
Index estimate_model_size(const Graph& graph) {
  Index bytes = (1 << 20) + 128 * std::ssize(graph.training_record.ids);
  for (const GraphNode& node : graph.nodes) bytes += bytes_of(node.state);
  return bytes;
}

}  // namespace

Dataset open_data(const Arguments& arguments, const Graph& graph, Session& session,
                  const std::string& path, Purpose purpose, bool will_split) {
  const Dataset data(graph, session, path, purpose, "", will_split);
  return arguments.group_by.empty() ? data : data.grouped_by(arguments.group_by);
}

void apply_min_score(const Arguments& arguments, Graph& graph) {
  if (!arguments.min_score) return;
  GraphNode* node = detects(graph) ? &graph.nodes[prediction_ports(graph)[0].node] : nullptr;
  const auto param = node ? host::index_of(node->type->params, "min_score") : std::nullopt;
  if (!param)
    throw UsageError("--min-score needs a detector whose last node has the parameter 'min_score'");
  if (!node->type->params[*param].accepts(*arguments.min_score)) {
    throw UsageError("--min-score must be ", node->type->params[*param].expectation());
  }
  node->settings[*param] = *arguments.min_score;
}

Training train_and_save(const Arguments& arguments, Job& job, const Dataset& data) {
  Training training = train(job.graph, data, job.session);
  if (!arguments.output.empty()) {
    if (Cache* cache = job.session.options().cache)
      cache->make_space_for(arguments.output, estimate_model_size(job.graph));
    save_model(job.graph, arguments.output);
    job.session.note_written(arguments.output);
  }
  return training;
}

std::unique_ptr<CocoResults> open_detections(const Arguments& arguments, const Graph& graph) {
  if (arguments.out.empty() || !detects(graph)) return nullptr;
  return std::make_unique<CocoResults>(graph, fs::path(arguments.out) / "detections.json");
}

void evaluate_and_write(const Arguments& arguments, Job& job, const Dataset& data, Results& results,
                        bool keeps_rows) {
  if (arguments.out.empty() || job.graph.outputs.empty()) {
    results.evaluation = evaluate(job.graph, data, job.session, {.keeps_rows = keeps_rows});
    return;
  }
  const auto detections = open_detections(arguments, job.graph);
  const PredictionFormat format{.style = PredictionFormat::Style::csv,
                                .classes = job.graph.classes,
                                .boxes = detects(job.graph),
                                .truth = !detects(job.graph)};
  const std::vector<std::string> classes = data.listed_classes();
  PendingFile table(fs::path(arguments.out) / "predictions.csv");
  table.append(format.header());
  const auto write = [&](const Packet& packet, const Value& value) {
    Predicted predicted{packet.ticket, packet.failure ? packet.failure->text : ""};
    for (const int label : data.labels(packet.position)) predicted.truth.insert(classes.at(label));
    if (!packet.failure) {
      read_prediction(job.graph, value, predicted.prediction);
      results.mistakes.offer(packet.position, predicted, value.type() == Scores::type);
      if (detections) detections->add(packet.ticket, value);
    }
    table.append(format.lines(predicted));
  };
  results.evaluation =
      evaluate(job.graph, data, job.session, {.keeps_rows = keeps_rows, .sink = write});
  table.commit();
  if (detections) detections->commit(job.session);
}

void finish(const Arguments& arguments, Job& job, Results results, const Dataset* shown) {
  results.seconds = job.seconds();
  results.seed = job.graph.seed;
  job.terminal.clear();
  print(arguments.json ? results_json(results) : results_text(results));
  if (!arguments.out.empty()) {
    const fs::path folder = arguments.out;
    const std::vector<Profile::Total> times = job.session.options().profile->totals();
    write_file(folder / "metrics.json", results_json(results));
    write_file(folder / "resolved.yaml", versions_comment(job.graph) + resolved_yaml(job.graph));
    const Illustrations pictures =
        shown ? illustrate(job.graph, *shown, results.mistakes, job.session) : Illustrations();
    write_file(folder / "report.html", report_page(job.graph, results, times, pictures));
    job.session.note_written(folder / "report.html");
  }
  job.finish();
}

}  // namespace fovea::cli
