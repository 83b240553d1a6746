#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fovea/value.hpp"

namespace fovea {

/// In the pixels of the upright original, where the first pixel covers 0 to 1.
struct Detection {
  float x1 = 0;
  float y1 = 0;
  float x2 = 0;
  float y2 = 0;
  std::string label;  ///< empty for a proposal
  float score = 0;
  std::vector<float> outline{};  ///< of a flat object that was matched: x and y of four corners
};

struct Prediction {
  /// For a classifier: the best class, its score, and every class's score in the model's order.
  /// For a clustering: the group's number, and the negative of the distance from its middle.
  std::string label;
  float score = 0;
  std::vector<float> scores;
  bool is_class = true;  ///< false if the label, such as "unknown", says that it is of no class
  /// Where an image may have several labels: those that it has, best first.
  std::optional<std::vector<std::string>> labels;

  /// For a detector: the objects whose scores pass their class's threshold.
  std::vector<Detection> boxes;

  /// Each of the graph's `outputs`, by name. Read one with, say, `Vectors::from(value)`.
  std::map<std::string, Value> outputs;
};

}  // namespace fovea
