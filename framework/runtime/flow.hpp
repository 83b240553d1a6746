#pragma once

#include <functional>
#include <optional>

#include "runtime/program.hpp"

namespace fovea {

/// The items of one pass.
struct Feed {
  /// Called on one thread at a time, until it returns nothing.
  std::function<std::optional<Ticket>()> next;
  /// 0 when it is not known in advance; items are then never held back to fill a batch.
  Index total = 0;
  bool is_away = false;  ///< see Packet; the sink gets all that the steps at home will read
};

/// The most items that are between the feed and the end of `sink` at any moment.
Index in_flight_limit(const Program& program, const Feed& feed);

/// Runs every item through the program on a TBB flow graph, and hands each to `sink`, in order
/// and one at a time. An exception from the feed or the sink ends the pass and is passed on.
void run_flow(const Program& program, const Feed& feed,
              const std::function<void(const Packet&)>& sink);

}  // namespace fovea
