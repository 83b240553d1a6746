#include <cerrno>
#include <cstring>
#include <fstream>
#include <ios>
#include <optional>
#include <string>
#include <utility>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "report/heat_map.hpp"

namespace fovea::cli {
namespace {

Graph load_saved(const std::string& name, const LoadOptions& options) {
  return load_model(name, options);
}

}  // namespace

void run_command(const Arguments& arguments) {
  const bool splits = arguments.test_fraction > 0;
  if (arguments.test.empty() != splits)
    throw UsageError("give either --test DATA or --test-fraction F");
  if (arguments.repeats > 0) return repeated_run_command(arguments);
  refuse_to_overwrite_other_files(arguments.output);
  Job job(arguments, load_graph, Job::Caching::unless_refused);
  reducers_of(job.graph);
  if (arguments.train.empty()) require_fitted(job.graph, "give --train DATA");
  Graph trial = job.graph;  // to refuse the option now, yet not to save it in the model
  apply_min_score(arguments, trial);
  try_nodes(job.graph, job.session);

  std::optional<Dataset> training;
  if (!arguments.train.empty())
    training =
        open_data(arguments, job.graph, job.session, arguments.train, Purpose::train, splits);
  Dataset test = splits && training
                     ? *training
                     : Dataset(job.graph, job.session, arguments.test, Purpose::evaluate);
  if (splits) {
    const Split split =
        Splitter(test, job.session).hold_out(arguments.test_fraction, job.graph.seed);
    if (split.held_out.empty())
      throw Error("cannot split ", test.path(),
                  ": no class has more than one image or group (near-duplicates form a group)");
    training = test.subset(split.training);
    test = test.subset(split.held_out);
  }
  if (!splits && !arguments.group_by.empty()) test = test.grouped_by(arguments.group_by, false);
  test = test.first_per_class(arguments.test_per_class);

  Results results;
  if (training)
    results.training =
        train_and_save(arguments, job, training->first_per_class(arguments.per_class));
  apply_min_score(arguments, job.graph);
  evaluate_and_write(arguments, job, test, results);
  finish(arguments, job, std::move(results), &test);
}

void train_command(const Arguments& arguments) {
  refuse_to_overwrite_other_files(arguments.output);
  Job job(arguments, load_graph, Job::Caching::unless_refused);
  try_nodes(job.graph, job.session);
  const Dataset data = open_data(arguments, job.graph, job.session, arguments.train, Purpose::train)
                           .first_per_class(arguments.per_class);
  Results results;
  results.training = train_and_save(arguments, job, data);
  finish(arguments, job, std::move(results), &data);
}

void eval_command(const Arguments& arguments) {
  Job job(arguments, load_saved, Job::Caching::unless_refused);
  apply_min_score(arguments, job.graph);
  const Dataset data = Dataset(job.graph, job.session, arguments.test, Purpose::evaluate)
                           .first_per_class(arguments.test_per_class);
  Results results;
  evaluate_and_write(arguments, job, data, results);
  finish(arguments, job, std::move(results), &data);
}

void score_command(const Arguments& arguments) {
  Job job(arguments, load_graph);
  const Dataset data(job.graph, job.session, arguments.test, Purpose::evaluate,
                     arguments.detections);
  Results results;
  results.evaluation = evaluate(job.graph, data, job.session);
  finish(arguments, job, std::move(results), nullptr);
}

void explain_command(const Arguments& arguments) {
  Job job(arguments, load_saved);
  Inputs inputs(job.graph, job.session, arguments.paths);
  NodeFiles pictures(arguments.out);
  occlude(job.graph, inputs, {arguments.steps, arguments.patch, arguments.label}, job.session,
          [&](const Ticket& ticket, const Occlusion& occlusion) {
            job.terminal.clear();
            print(occlusion_line(ticket, occlusion, arguments.json));
            const char* path = pictures.for_item("occlusion", ticket.name, ".png");
            if (path && !(std::ofstream(path, std::ios::binary) << heat_map_png(occlusion)).flush())
              throw Error("cannot write to ", arguments.out, ": ", std::strerror(errno));
          });
  for (const fs::path& written : pictures.commit()) job.session.note_written(written);
  job.finish();
}

}  // namespace fovea::cli
