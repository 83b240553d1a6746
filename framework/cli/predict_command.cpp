#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "report/export.hpp"
#include "report/predictions.hpp"

namespace fovea::cli {
namespace {

struct Shard {
  Index index = 0;  ///< from 0
  Index count = 1;
};

/// Arrays of jobs count from 0 or from 1. Either way covers each block once.
Shard shard_of(const std::string& text) {
  if (text.empty()) return {};
  int number = -1;
  int count = 0;
  const char* end = text.data() + text.size();
  const char* slash = std::from_chars(text.data(), end, number).ptr;
  if (*slash != '/' || std::from_chars(slash + 1, end, count).ptr != end || number < 0 ||
      count < std::max(number, 1))
    throw UsageError("--shard takes I/N with I from 1 to N, such as 3/8, not '", text, "'");
  return {(Index{number} + count - 1) % count, count};
}

PredictionFormat format_of(const Arguments& arguments, const Graph& graph, const Inputs& inputs) {
  PredictionFormat format{PredictionFormat::Style::text, graph.classes, arguments.all_scores,
                          inputs.has_stream(), detects(graph)};
  if (arguments.counts && !format.boxes) throw UsageError("--counts needs a detector");
  if (arguments.json) format.style = PredictionFormat::Style::json;
  if (arguments.csv) format.style = PredictionFormat::Style::csv;
  if (arguments.counts) format.style = PredictionFormat::Style::counts;
  return format;
}

}  // namespace

void predict_command(const Arguments& arguments) {
  const Shard shard = shard_of(arguments.shard);
  Arguments own = arguments;
  if (!own.shard.empty() && !own.out.empty())
    own.out = fs::path(own.out) / message("shard-", shard.index + 1, "-of-", shard.count);
  Job job(own, load_graph_or_model);
  require_fitted(job.graph, "predict with a model from 'fovea train'");
  apply_min_score(arguments, job.graph);
  std::deque<Export> exports;
  std::vector<PortId> taps;
  taps.reserve(arguments.exports.size());
  for (const std::string& request : arguments.exports) {
    taps.push_back(exports.emplace_back(job.graph, request, own.out).port());
  }
  const auto detections = open_detections(own, job.graph);
  if (detections) taps.push_back(prediction_ports(job.graph)[0]);
  Inputs inputs(job.graph, job.session, arguments.paths);

  const PredictionFormat format = format_of(arguments, job.graph, inputs);
  if (shard.count > 1) inputs.keep_shard(shard.index, shard.count);
  const bool shares_terminal = isatty(STDOUT_FILENO) != 0;
  print(format.header());
  if (inputs.empty()) return job.finish();
  const Skipped skipped =
      predict(job.graph, inputs, taps, job.session, [&](const Predicted& predicted) {
        if (shares_terminal) job.terminal.clear();
        print(format.lines(predicted));
        if (!predicted.error.empty()) return;
        for (std::size_t i = 0; i < exports.size(); ++i)
          exports[i].add(predicted.ticket, predicted.taps[i]);
        if (detections) detections->add(predicted.ticket, predicted.taps.back());
      });
  for (Export& each : exports) {
    each.commit();
    job.session.note_written(each.file(), " and its index");
  }
  if (detections) detections->commit(job.session);
  if (!skipped.entries().empty())
    job.session.warning(message("skipped ", skipped.entries().size(), " in all"));
  job.finish();
}

}  // namespace fovea::cli
