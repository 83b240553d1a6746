// What `tune` and `run --repeats` print.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "support/json.hpp"
#include "tune/search.hpp"

namespace fovea {

/// A graph's best candidate, fitted on all the data and scored on the test set.
struct Finalist {
  std::string label;
  double score = 0;
  std::pair<double, double> interval;
  double difference = 0;  ///< from the candidate that was best on the folds
  std::pair<double, double> difference_interval{0, 0};
};

struct Ranking {
  std::string metric;
  std::vector<Candidate> candidates;
  std::vector<Finalist> finalists{};
  std::vector<Report::Table> curves{};

  /// The candidates, the finalists and the curves.
  std::vector<Report::Table> tables() const;
  /// Adds the keys "metric", "direction", "best", "deviations", "candidates" and "finalists".
  void add_to(Json& json) const;
};

}  // namespace fovea
