#pragma once

#include <string>
#include <vector>

#include "jobs/dataset.hpp"
#include "jobs/pass.hpp"

namespace fovea {

/// How an estimator said that its fit ended.
struct Conclusion {
  std::string node;
  bool converged = false;
  std::string how;

  std::string text() const { return (converged ? "converged: " : "stopped at its limit: ") + how; }
};

struct Training {
  Index items = 0;
  Skipped skipped;
  std::vector<Conclusion> fits{};
  std::vector<std::string> recalled{};  ///< the nodes whose states came whole from the cache
  /// The nodes with `fit: {hold_out}` for which no item could be held out.
  std::vector<std::string> fitted_on_training_data{};
};

/// Fits every estimator of the graph that has no state, on these items alone. Throws if a class
/// or too many items are lost: see TrainingLosses.
Training train(Graph& graph, const Dataset& data, Session& session);

}  // namespace fovea
