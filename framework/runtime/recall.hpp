#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/packet.hpp"
#include "store/cache.hpp"

namespace fovea {

/// A pass's use of the cache. For each item it finds the last values that are there and marks the
/// steps that must still run, and it keeps new values that took longer to compute than they would
/// to read. What follows from truth, a serial node, a node that is not cacheable or an item
/// with no id is never kept.
class Recall {
 public:
  /// `seed` is that of the pass, on which augmented views depend.
  Recall(const Graph& graph, const Plan& plan, Cache& cache, std::span<const char* const> classes,
         std::uint64_t seed);

  /// Whether any value of this plan may be there, so that it pays to ask before decoding.
  bool may_find() const { return may_find_; }
  /// For each output of the source, whether the plan reads it and it is truth.
  const std::uint8_t* truth_wanted() const { return truth_wanted_.data(); }

  /// Sets `packet.recalled` for the packet's id.
  void look_up(Packet& packet) const;
  /// After a step has run.
  void offer(std::size_t step, Packet& packet, std::span<const fovea_value* const> outputs,
             double seconds) const;

 private:
  Key entry_of(const Packet& packet) const;

  const Plan& plan_;
  Cache& cache_;
  std::uint64_t seed_;
  std::vector<bool> keeps_;        ///< for each step
  std::vector<bool> always_runs_;  ///< likewise
  std::vector<Key> shelves_;       ///< for each slot
  std::vector<bool> stocked_;      ///< likewise
  std::vector<std::uint8_t> truth_wanted_;
  bool may_find_ = false;
};

}  // namespace fovea
