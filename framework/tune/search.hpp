// Choosing among candidates by their scores on held-out data, and the curves that explain the
// choice.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "jobs/splits.hpp"
#include "tune/trials.hpp"

namespace fovea {

struct Candidate {
  std::size_t subject = 0;  ///< which of the graphs
  std::string name;         ///< of that graph
  Settings settings;
  Graph graph;
  Trials trials{};
  Spread score = Spread();
  std::string error{};                                           ///< why it has no score
  Report::Direction direction = Report::Direction::unspecified;  ///< of `score`

  std::string label() const;
};

/// Runs each candidate on the folds of its subject, and sorts them, best first; equals stay in
/// order. An empty `metric` becomes the evaluators' default. Throws if all fail.
void rank_candidates(std::vector<Candidate>& candidates,
                     const std::vector<std::vector<Fold>>& folds, std::string& metric,
                     Session& session, const TrialOptions& options);

/// For each axis of the best candidate's graph, the score against it, with the other axes as the
/// best has them.
std::vector<Report::Table> validation_curves(const std::vector<Candidate>& ranked,
                                             const std::string& metric);

/// The scores on training and held-out items against the number of training items.
Report::Table learning_curve(const Candidate& best, const std::vector<Fold>& folds,
                             const std::string& metric, Session& session);

}  // namespace fovea
