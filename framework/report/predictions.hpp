#pragma once

#include <string>
#include <vector>

#include "jobs/predict.hpp"

namespace fovea {

/// Turns predictions into lines: one for each input, failed ones included.
struct PredictionFormat {
  enum class Style { text, json, csv, counts };

  Style style = Style::text;
  std::vector<std::string> classes;
  bool all_scores = false;
  bool frames = false;  ///< some input is a stream
  bool boxes = false;   ///< the graph is a detector
  bool truth = false;   ///< CSV gets a column of the true classes

  /// Empty except for CSV.
  std::string header() const;
  /// One line; in CSV, one for each box of a detector.
  std::string lines(const Predicted& predicted) const;
};

}  // namespace fovea
