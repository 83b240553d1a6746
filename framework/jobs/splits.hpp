#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "jobs/dataset.hpp"

namespace fovea {

/// Positions in one data set.
struct Split {
  std::vector<Index> training;
  std::vector<Index> held_out;
};

/// For each position, the first position of its group of copies and near-duplicates. It reads the
/// fingerprints that `data` has.
std::vector<Index> find_duplicate_groups(const Dataset& data);

/// Splits a set so that each class is spread evenly, and the items of a declared group, copies and
/// near-duplicates stay together. An item of several classes counts for its rarest.
class Splitter {
 public:
  Splitter(const Dataset& data, Session& session);

  /// In the order of their first items. Throws if there are fewer groups than folds.
  std::vector<Split> folds(int count, std::uint64_t seed) const;
  /// About this share of each class. Every class stays in training, so the part may be empty.
  Split hold_out(double share, std::uint64_t seed) const;

  /// A random share of each class, rounded up, and no more than `most` of each unless that is 0.
  /// With one seed, a smaller sample lies within a larger.
  std::vector<Index> sample(double share, Index most, std::uint64_t seed) const;

  const std::vector<std::vector<Index>>& groups() const { return groups_; }

 private:
  using Counts = std::map<int, double>;

  Counts counts_of(const std::vector<Index>& positions) const;
  Split split_by(const std::vector<int>& parts, int held_out) const;

  std::vector<int> classes_;  ///< of each position, or -1
  Counts totals_;
  std::vector<std::vector<Index>> groups_;
};

}  // namespace fovea
