#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "fovea/value.hpp"
#include "support/fingerprint.hpp"

namespace fovea {

/// What identifies the items that a model was trained on. Each list is sorted and has no repeats.
struct TrainingRecord {
  /// Of its tensors. Models of Fovea 0.1 have only the first.
  static constexpr std::array tensor_names{"training_ids", "training_fingerprints",
                                           "training_groups"};

  std::vector<std::uint64_t> ids{};
  std::vector<Fingerprint> fingerprints{};
  std::vector<std::uint64_t> group_hashes{};  ///< of the names of declared groups

  /// The lists of `other` may be unsorted.
  void merge(const TrainingRecord& other);

  Value to_value() const;
  /// An absent tensor stands for an empty list.
  static TrainingRecord from_value(const Value& value);
};

}  // namespace fovea
