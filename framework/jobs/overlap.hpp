// How the evaluated items relate to those that the model was trained on.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "fovea/value.hpp"
#include "runtime/session.hpp"

namespace fovea {

struct Overlap {
  Index seen_in_training = 0;  ///< items with the bytes or the decoded pixels of a training item
  Index excluded_count = 0;    ///< those of them that the metrics leave out
  Index near_duplicate_count = 0;            ///< of the other items
  bool has_training_metrics = false;         ///< no other item was left, so none is excluded
  std::set<std::string> shared_groups{};     ///< declared groups that also have training items
  std::set<std::string> untested_classes{};  ///< of the model, with no item in the metrics

  /// Adds the overlap of another fold. A class stays untested if it is in both.
  void merge(const Overlap& other);

  /// One sentence for each finding that changes what the metrics mean.
  std::vector<std::string> format_warnings(Index item_count) const;
  void log_warnings(Index item_count, Session& session) const;

  Value to_value() const;
  static Overlap from_value(const Value& value);
};

}  // namespace fovea
