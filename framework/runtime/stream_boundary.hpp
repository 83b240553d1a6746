#pragma once

#include <string_view>
#include <utility>

#include "runtime/activity.hpp"
#include "runtime/packet.hpp"

namespace fovea {

/// Calls `end_stream` on one serial node when its items leave a stream. A stream's end is detected
/// at the next item, so that no frame has to wait for its successor.
class StreamBoundary {
 public:
  /// Call it in order for every item, failed ones included, before the node processes the item,
  /// and with an empty ticket at the end of the pass.
  void advance_to(const Ticket& ticket, const host::Instance& node, std::string_view node_name,
                  host::Services& services) {
    if (ticket.stream_id == stream_id_) return;
    const Activity activity(node_name, std::exchange(stream_name_, ticket.name));
    if (std::exchange(stream_id_, ticket.stream_id) == 0) return;
    try {
      node.end_stream(services);
    } catch (const Error& error) {
      throw Error("the node '", node_name, "' could not finish ", activity.item, ": ",
                  error.what());
    }
  }

 private:
  Index stream_id_ = 0;
  std::string_view stream_name_;
};

}  // namespace fovea
