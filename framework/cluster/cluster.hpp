#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "cluster/transport.hpp"
#include "cluster/wire.hpp"
#include "runtime/session.hpp"

namespace fovea {

/// Turns one piece of a task into its result.
using Handler = std::function<Message(const Message& piece)>;

/// Work that rank 0 hands out in pieces.
struct Task {
  /// A worker makes its handler from this, before its first piece.
  Message setup;
  /// The next piece, for this rank, or nothing at the end. It is called on one thread at a time.
  std::function<std::optional<Message>(int rank)> next;
  /// Rank 0 works too.
  Handler handler;
  /// Gets each result, in the order of the pieces.
  std::function<void(const Message&)> sink;
  /// The pieces that a worker may hold. With 2 it never waits for the next.
  std::size_t depth = 2;
};

/// Rank 0's view of the other ranks.
class Cluster {
 public:
  explicit Cluster(Transport& transport) : transport_(transport) {}

  int size() const { return transport_.size(); }
  /// Whether a task is under way, or was broken off.
  bool is_busy() const { return is_busy_; }

  /// The workers' notes and warnings go to the session. Their errors are thrown.
  void run(const Task& task, Session& session);
  /// Lets the workers end. The cluster must not be busy.
  void dismiss();

 private:
  Transport& transport_;
  bool is_busy_ = false;
};

/// The types of the first value of a message to a worker, other than a setup.
inline constexpr const char* piece_type = "piece";
inline constexpr const char* dismissal_type = "dismissal";

/// Between looks at the transport. Waiting must not take a core from a rank that works.
void pause_briefly();

}  // namespace fovea
