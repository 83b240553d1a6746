#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "jobs/predict.hpp"

namespace fovea {

/// The wrong predictions of an evaluation that had the highest scores, highest first.
struct Mistakes {
  static constexpr std::size_t most = 24;

  struct Entry {
    Index position = 0;
    float score = 0;
    std::string said;
    std::set<std::string> truth;
  };

  /// Only a classifier's label can be wrong.
  void offer(Index position, const Predicted& predicted, bool is_class) {
    const Prediction& prediction = predicted.prediction;
    if (!is_class || prediction.label.empty() || !prediction.is_class ||
        predicted.truth.contains(prediction.label) ||
        (prediction.labels && prediction.labels->empty()))
      return;
    const auto place = std::find_if(entries.begin(), entries.end(), [&](const Entry& other) {
      return other.score < prediction.score;
    });
    entries.insert(place, {position, prediction.score, prediction.label, predicted.truth});
    if (entries.size() > most) entries.pop_back();
  }

  std::vector<Entry> entries;
};

}  // namespace fovea
