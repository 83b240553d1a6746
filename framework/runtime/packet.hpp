#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/instance.hpp"
#include "plan/plan.hpp"
#include "support/fingerprint.hpp"

namespace fovea {

/// Says which item to work on: an entry of a listing, or a value that is already in memory.
struct Ticket {
  std::string_view name;
  const host::Instance* source = nullptr;
  const Value* listing = nullptr;
  Index index = 0;
  int view = 0;
  Value given{};        ///< without a listing: stands for the source's first output
  Index frame = -1;     ///< its position in a stream
  std::string error{};  ///< without either: why the item could not be read

  const Listing* listed = nullptr;  ///< the listing as its source gave it
  bool needs_fingerprint = false;
  std::uint64_t group_id = 0;  ///< see fovea_item for these three
  Index stream_id = 0;
  fovea_frame_info frame_info{};

  std::string label() const {
    return frame < 0 ? std::string(name) : message(name, " frame ", frame);
  }
};

/// The bytes of all the value's tensors.
Index bytes_of(const Value& value);

struct Failure {
  std::size_t step = 0;
  std::string text;
};

/// One item in flight. A slot that stays empty stands for a failure upstream.
struct Packet {
  explicit Packet(const Plan& plan);

  /// Makes it ready for another item.
  void reset(const Plan& plan, Ticket next, Index next_position);
  /// Keeps the failure of the earliest step, so that the outcome does not depend on timing.
  void fail(std::size_t step, std::string text);

  std::vector<Value> results(const Plan& plan) const;

  /// Slots change through these two, so that `held` follows.
  void store(SlotId slot, Value value);
  void clear(SlotId slot) { store(slot, {}); }

  struct Slot {
    Value value;
    Index counted_bytes = 0;
    std::atomic<int> readers_left;
  };
  struct Counters {
    std::atomic<int> predecessors_left;
    std::atomic<int> batch_arrivals;  ///< used in the first packet of each batch
    bool ran_alone = false;
  };

  /// What the cache had for a slot.
  struct Recalled {
    bool needed = false;
    Value value{};
    double seconds = 0;  ///< to get it again
  };

  Ticket ticket;
  /// The bytes of the large values of all packets in flight, if someone counts them.
  std::atomic<Index>* held = nullptr;
  bool is_away = false;  ///< the steps that stay at home are left for later
  Index position = 0;    ///< in the pass
  std::uint64_t id = 0;
  std::uint64_t seed = 0;                  ///< of the run, the item, its view and the pass
  std::uint64_t steady_seed = 0;           ///< for view 0, the same in every pass
  std::optional<Fingerprint> fingerprint;  ///< if the ticket needs it and the item was loaded
  std::vector<Slot> slots;
  std::vector<Counters> stages;
  std::vector<Recalled> recalled;  ///< empty without a cache
  std::vector<std::uint8_t> skipped_steps;
  std::atomic<int> last_stages_left = 0;
  std::optional<Failure> failure;
  std::mutex failure_mutex;
};

}  // namespace fovea
