// What the commands that fit and evaluate print.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jobs/evaluate.hpp"
#include "jobs/train.hpp"
#include "report/mistakes.hpp"
#include "report/ranking.hpp"

namespace fovea {

struct Results {
  std::optional<Training> training;
  std::optional<Evaluation> evaluation;
  std::optional<Ranking> ranking;
  Mistakes mistakes;
  double seconds = 0;
  std::uint64_t seed = 0;

  /// Those of the ranking, then those of the evaluation.
  std::vector<Report::Table> tables() const;
};

/// A count in full, and any other number to four digits.
std::string figure_text(double value);

std::string results_text(const Results& results);
std::string results_json(const Results& results);

}  // namespace fovea
