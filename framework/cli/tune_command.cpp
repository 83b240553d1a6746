#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "fovea/random.hpp"
#include "graph/save.hpp"
#include "graph/working_size.hpp"
#include "tune/bootstrap.hpp"

namespace fovea::cli {
namespace {

void require_same_source(const Graph& graph, const Graph& first) {
  const GraphNode& a = graph.nodes[graph.source_id()];
  const GraphNode& b = first.nodes[first.source_id()];
  if (a.type != b.type || a.settings != b.settings)
    throw UsageError("the data source '", a.name, "' cannot change within a grid; use --set");
}

/// All are loaded and tried before any work.
std::vector<Candidate> candidates_of(const Arguments& arguments, Job& job) {
  std::vector<Candidate> candidates;
  for (std::size_t subject = 0; subject < arguments.paths.size(); ++subject) {
    const std::string& name = arguments.paths[subject];
    const LoadOptions options{job.graph.registry,
                              options_for(name, arguments.paths, arguments.overrides)};
    const std::size_t first = candidates.size();
    for (const Settings& settings :
         combinations(name, options, options_for(name, arguments.paths, arguments.grids),
                      arguments.random, job.graph.seed)) {
      Graph& graph =
          candidates
              .emplace_back(Candidate{subject, name, settings, load_with(name, options, settings)})
              .graph;
      graph.seed = job.graph.seed;
      reducers_of(graph);
      try_nodes(graph, job.session);
    }
    std::vector<Graph*> variants;
    for (std::size_t i = first; i < candidates.size(); ++i)
      variants.push_back(&candidates[i].graph);
    share_decoded_side(variants);
    for (const Graph* variant : variants) require_same_source(*variant, *variants.front());
  }
  return candidates;
}

/// One path as each graph's source lists it. They must agree, or the scores could not be compared.
std::vector<Dataset> open_for_each(const Arguments& arguments,
                                   const std::vector<Candidate>& candidates,
                                   const std::string& path, Purpose purpose, Session& session) {
  std::vector<Dataset> all;
  for (std::size_t subject = 0; subject < arguments.paths.size() && !path.empty(); ++subject) {
    const auto own = std::find_if(candidates.begin(), candidates.end(),
                                  [&](const Candidate& each) { return each.subject == subject; });
    all.push_back(open_data(arguments, own->graph, session, path, purpose, true));
    if (!all.back().has_same_items(all[0]))
      throw UsageError(own->name, " and ", arguments.paths[0], " find different items in ", path);
  }
  return all;
}

std::vector<Split> splits_of(const Arguments& arguments, const Dataset& data, std::uint64_t seed,
                             Session& session) {
  const Splitter splitter(data, session);
  std::vector<Split> splits;
  for (int repeat = 0; repeat < std::max(arguments.repeats, 1); ++repeat) {
    const std::uint64_t own = repeat == 0 ? seed : mix(seed, repeat);
    for (Split& split : arguments.test_fraction > 0
                            ? std::vector{splitter.hold_out(arguments.test_fraction, own)}
                            : splitter.folds(arguments.folds, own))
      splits.push_back(std::move(split));
    if (splits.back().held_out.empty())
      throw Error("cannot split ", data.path(),
                  ": no class has more than one image or group (near-duplicates form a group)");
  }
  return splits;
}

std::vector<Fold> folds_of(const Dataset& data, const std::vector<Split>& splits) {
  std::vector<Fold> folds;
  folds.reserve(splits.size());
  for (const auto& [training, held_out] : splits)
    folds.emplace_back(data.subset(training), data.subset(held_out));
  return folds;
}

Evaluation held_out_evaluation(const Trials& trials) {
  return {trials.items, trials.skipped, trials.overlap, {trials.means(), {}}};
}

/// Scores the other graphs' best on the test set too, beside the best of all, which `results` has.
std::vector<Finalist> finalists_of(const std::vector<Dataset>& data,
                                   const std::vector<Dataset>& tests, Job& job,
                                   const Results& results) {
  const Ranking& ranking = *results.ranking;
  const Splitter splitter(tests[0], job.session);
  std::vector<Finalist> finalists;
  std::vector<double> first_draws;
  std::set<std::size_t> done;
  for (const Candidate& candidate : ranking.candidates) {
    if (!candidate.error.empty() || !done.insert(candidate.subject).second) continue;
    Graph model = finalists.empty() ? job.graph : candidate.graph;
    if (!finalists.empty()) train(model, data[candidate.subject], job.session);
    const Evaluation evaluation = finalists.empty()
                                      ? *results.evaluation
                                      : evaluate(model, tests[candidate.subject], job.session,
                                                 {.writes = false, .keeps_rows = true});
    std::vector<double> draws =
        bootstrap(model, evaluation, splitter.groups(), ranking.metric, job.session);
    if (finalists.empty()) first_draws = draws;
    Finalist& added = finalists.emplace_back(
        Finalist{candidate.label(), evaluation.report.metric(ranking.metric), interval_of(draws)});
    std::transform(draws.begin(), draws.end(), first_draws.begin(), draws.begin(), std::minus());
    added.difference = added.score - finalists[0].score;
    added.difference_interval = interval_of(draws);
  }
  return finalists;
}

}  // namespace

void tune_command(const Arguments& arguments) {
  refuse_to_overwrite_other_files(arguments.output);
  Arguments first = arguments;
  first.subject = arguments.paths[0];
  first.overrides = options_for(first.subject, arguments.paths, arguments.overrides);
  // Until the grid has chosen a stage, a parameter of it may not fit the graph.
  if (!arguments.grids.empty())
    std::erase_if(first.overrides, [](const std::string& option) {
      return option.substr(0, option.find('=')).find('.') != std::string::npos;
    });
  Job job(first, load_graph, Job::Caching::at_least_within_the_run);
  Results results;
  Ranking& ranking =
      results.ranking.emplace(Ranking{arguments.metric, candidates_of(arguments, job)});
  std::vector<Dataset> data =
      open_for_each(arguments, ranking.candidates, arguments.train, Purpose::train, job.session);
  for (Dataset& each : data) each = each.first_per_class(arguments.per_class);
  const std::vector<Dataset> validations = open_for_each(
      arguments, ranking.candidates, arguments.validation, Purpose::evaluate, job.session);
  std::vector<Dataset> tests =
      open_for_each(arguments, ranking.candidates, arguments.test, Purpose::evaluate, job.session);
  for (Dataset& each : tests) each = each.first_per_class(arguments.test_per_class);

  const std::vector<Split> splits = validations.empty()
                                        ? splits_of(arguments, data[0], job.graph.seed, job.session)
                                        : std::vector<Split>();
  std::vector<std::vector<Fold>> folds;
  folds.reserve(data.size());
  for (std::size_t i = 0; i < data.size(); ++i)
    folds.push_back(validations.empty() ? folds_of(data[i], splits)
                                        : std::vector{Fold(data[i], validations[i])});
  rank_candidates(ranking.candidates, folds, ranking.metric, job.session,
                  {.score_training = arguments.curves});
  const Candidate& best = ranking.candidates[0];
  best.trials.overlap.log_warnings(best.trials.items, job.session);
  ranking.curves = validation_curves(ranking.candidates, ranking.metric);
  if (arguments.curves)
    ranking.curves.push_back(
        learning_curve(best, folds[best.subject], ranking.metric, job.session));
  if (arguments.save_folds) {
    const auto save = [&](std::size_t fold, const Graph& model) {
      save_model(model, fs::path(arguments.out) / message("folds/", fold + 1, ".fovea"));
    };
    run_trials(best.graph, folds[best.subject], job.session, {.on_model = save});
  }

  job.graph = best.graph;
  job.restart_profile();
  results.training = train_and_save(arguments, job, data[best.subject]);
  if (tests.empty()) {
    results.evaluation = held_out_evaluation(best.trials);
  } else {
    evaluate_and_write(arguments, job, tests[best.subject], results, true);
    ranking.finalists = finalists_of(data, tests, job, results);
  }
  const Dataset& shown = (tests.empty() ? data : tests)[best.subject];
  finish(arguments, job, std::move(results), &shown);
}

void repeated_run_command(const Arguments& arguments) {
  Job job(arguments, load_graph, Job::Caching::at_least_within_the_run);
  reducers_of(job.graph);
  try_nodes(job.graph, job.session);
  const Dataset data =
      open_data(arguments, job.graph, job.session, arguments.train, Purpose::train, true);
  std::vector<Fold> folds = folds_of(data, splits_of(arguments, data, job.graph.seed, job.session));
  std::uint64_t seed = job.graph.seed;
  const auto thin = [&](Dataset& part, Index most) {
    part = part.subset(Splitter(part, job.session).sample(1, most, seed = mix(seed, 0)));
  };
  for (auto& [training, held_out] : folds) {
    thin(training, arguments.per_class);
    thin(held_out, arguments.test_per_class);
  }
  Results results;
  Ranking& ranking = results.ranking.emplace(Ranking{"", {{0, arguments.subject, {}, job.graph}}});
  rank_candidates(ranking.candidates, {folds}, ranking.metric, job.session, {});
  results.evaluation = held_out_evaluation(ranking.candidates[0].trials);
  results.evaluation->overlap.log_warnings(results.evaluation->items, job.session);
  finish(arguments, job, std::move(results), nullptr);
}

}  // namespace fovea::cli
