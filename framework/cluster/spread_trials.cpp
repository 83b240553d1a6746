// A piece is a graph, and then each fold's two data sets with their listings.
#include "cluster/spread_trials.hpp"

#include <array>
#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fovea {
namespace {

Message message_of(const Outcome& outcome) {
  const Trials& trials = outcome.trials;
  std::vector<std::string> skipped;
  for (const auto& [name, reason] : trials.skipped.entries())
    skipped.insert(skipped.end(), {name, reason});
  Message result{
      Value("outcome", {{"error", text_tensor(outcome.error)},
                        {"skipped", Tensor::of_texts(skipped)},
                        {"counts", Tensor::of<Index>({trials.items, std::ssize(trials.held_out)})},
                        {"costs", Tensor::of<double>({trials.seconds, trials.model_bytes})}}),
      trials.overlap.to_value()};
  for (const auto* reports : {&trials.held_out, &trials.training}) {
    for (const Report& report : *reports) result.push_back(report.value());
  }
  return result;
}

Outcome outcome_in(const Message& result) {
  MessageReader reader(result);
  const Value head = reader.next();
  const auto counts = head["counts"].values<Index>();
  Trials trials{
      {}, {}, counts[0], {}, head["costs"].values<double>()[0], head["costs"].values<double>()[1]};
  const std::vector<std::string> skipped = head["skipped"].texts();
  for (std::size_t i = 0; i + 1 < skipped.size(); i += 2)
    trials.skipped.add({skipped[i], skipped[i + 1]});
  trials.overlap = Overlap::from_value(reader.next());
  while (!reader.at_end())
    (std::ssize(trials.held_out) < counts[1] ? trials.held_out : trials.training)
        .push_back(Report::from(reader.next()));
  return {std::move(trials), text_in(head, "error")};
}

}  // namespace

void spread_trials(std::span<const Candidate> candidates,
                   const std::vector<std::vector<Fold>>& folds, Session& session,
                   const TrialOptions& options,
                   const std::function<void(std::size_t, Outcome)>& sink) {
  std::size_t issued = 0;
  const auto next = [&](int rank) -> std::optional<Message> {
    if (issued == candidates.size()) return std::nullopt;
    const Candidate& candidate = candidates[issued];
    Message piece{Value("candidate", {{"index", Tensor::scalar(static_cast<Index>(issued++))}})};
    if (rank == 0) return piece;
    append_graph(piece, candidate.graph);
    // All folds share the listings of the first.
    const auto& [training, held_out] = folds[candidate.subject].at(0);
    piece.insert(piece.end(), {training.listing().value(), held_out.listing().value()});
    for (const Fold& fold : folds[candidate.subject])
      piece.insert(piece.end(), {fold.first.packed(), fold.second.packed()});
    return piece;
  };
  const auto run_here = [&](const Message& piece) {
    const Candidate& candidate = candidates[piece[0]["index"].value<Index>()];
    return message_of(outcome_of(candidate.graph, folds[candidate.subject], session, options));
  };
  std::size_t delivered = 0;
  session.options().cluster->run(
      {{Value("trials", {{"score_training", Tensor::scalar(options.score_training ? 1 : 0)}})},
       next,
       run_here,
       [&](const Message& result) { sink(delivered++, outcome_in(result)); },
       1},
      session);
}

Handler trials_handler(const Message& setup, const std::shared_ptr<const Registry>& registry,
                       Session& session) {
  const TrialOptions options{.score_training = setup[0]["score_training"].value<int>() != 0};
  return [options, registry, &session](const Message& piece) {
    MessageReader reader(piece);
    reader.next();
    const Graph graph = read_graph(reader, registry);
    const std::array listings{reader.next(), reader.next()};
    std::vector<Fold> folds;
    while (!reader.at_end()) {
      const Dataset training = Dataset::unpacked(graph, session, reader.next(), listings[0]);
      folds.emplace_back(training, Dataset::unpacked(graph, session, reader.next(), listings[1]));
    }
    return message_of(outcome_of(graph, folds, session, options));
  };
}

}  // namespace fovea
