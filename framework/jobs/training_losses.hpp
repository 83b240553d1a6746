#pragma once

#include <map>
#include <set>
#include <string>

#include "jobs/dataset.hpp"

namespace fovea {

/// Counts the training items that fail, and ends a training that has lost too much of its data.
class TrainingLosses {
 public:
  static constexpr int max_failed_percent = 25;

  explicit TrainingLosses(const Dataset& data) : data_(data) {}

  /// `item` is an index in the listing.
  void add_visited(Index item) { visited_items_.insert(item); }
  void add_failure(Index item, const std::string& reason) { failures_.try_emplace(item, reason); }

  /// Throws if all items of a class have failed, or over `max_failed_percent` of all items.
  void check_all_items() const;
  /// The same, of the visited items alone: estimators may read only a sample.
  void check_visited_items() const { check_fraction(std::ssize(visited_items_)); }

 private:
  void check_fraction(Index item_count) const;
  std::string format_failure(Index item) const;

  const Dataset& data_;
  std::set<Index> visited_items_;
  std::map<Index, std::string> failures_;
};

}  // namespace fovea
