#include "cluster/cluster.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace fovea {
namespace {

/// Results wait here for an earlier one, so there is a bound on how far ahead a rank may get.
constexpr Index pieces_ahead_per_rank = 6;

/// One task. A thread of its own keeps the workers fed, while the caller works and takes results.
class Dispatch {
 public:
  Dispatch(Transport& transport, const Task& task, Session& session)
      : transport_(transport),
        task_(task),
        session_(session),
        held_(transport.size()),
        is_set_up_(transport.size()) {}

  /// After an error no more pieces go out, and those that are out are awaited, unless the run was
  /// cancelled. `is_settled` then says that no worker has one.
  void run(bool& is_settled) {
    std::thread feeder([this] {
      while (!guarded([this] { return feed(); })) pause_briefly();
    });
    while (!guarded([this] { return work(); })) {
    }
    feeder.join();
    is_settled = all_are_idle();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  /// A step returns whether its thread is done.
  bool guarded(const std::function<bool()>& step) {
    try {
      if (session_.cancelled()) throw Error("cancelled");
      return step();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
      is_over_ = true;
      return session_.cancelled();
    }
  }

  bool all_are_idle() const {
    return std::all_of(held_.begin(), held_.end(), std::mem_fn(&std::deque<Index>::empty));
  }

  std::optional<std::pair<Index, Message>> take_piece(int rank) {
    const std::scoped_lock lock(mutex_);
    if (is_over_ || issued_ - delivered_ >= pieces_ahead_per_rank * transport_.size())
      return std::nullopt;
    std::optional<Message> piece = task_.next(rank);
    is_over_ = !piece;
    return piece ? std::optional(std::pair(issued_++, std::move(*piece))) : std::nullopt;
  }

  void keep_result(Index number, Message result) {
    const std::scoped_lock lock(mutex_);
    results_.emplace(number, std::move(result));
  }

  void receive(const Transport::Received& received) {
    const Index number = held_[received.from].front();
    held_[received.from].pop_front();
    Message result = decoded(received.bytes);
    const Value remarks = result.back();
    result.pop_back();
    for (const std::string& text : remarks["notes"].texts()) session_.note(text);
    for (const std::string& text : remarks["warnings"].texts()) session_.warning(text);
    if (remarks.find("is_fatal"))
      throw FatalError("rank ", received.from, ": ", text_in(remarks, "error"));
    if (remarks.find("error")) throw Error("rank ", received.from, ": ", text_in(remarks, "error"));
    keep_result(number, std::move(result));
  }

  bool feed() {
    while (const auto received = transport_.poll()) receive(*received);
    for (std::size_t depth = 0; depth < task_.depth; ++depth) {
      for (int rank = 1; rank < transport_.size(); ++rank) {
        auto piece = held_[rank].size() == depth ? take_piece(rank) : std::nullopt;
        if (!piece) continue;
        if (!setup_) setup_ = encoded(task_.setup);
        if (!is_set_up_[rank]) transport_.send(rank, setup_);
        is_set_up_[rank] = true;
        piece->second.insert(piece->second.begin(), Value(piece_type, {}));
        transport_.send(rank, encoded(piece->second));
        held_[rank].push_back(piece->first);
      }
    }
    const bool has_sent_all = transport_.has_sent_all();
    const std::scoped_lock lock(mutex_);
    return is_over_ && has_sent_all && all_are_idle();
  }

  bool work() {
    std::unique_lock lock(mutex_);
    if (error_ || (is_over_ && delivered_ == issued_)) return true;
    const auto ready = results_.extract(delivered_);
    if (ready) ++delivered_;
    lock.unlock();
    if (ready)
      task_.sink(ready.mapped());
    else if (const auto piece = take_piece(0))
      keep_result(piece->first, task_.handler(piece->second));
    else
      pause_briefly();
    return false;
  }

  Transport& transport_;
  const Task& task_;
  Session& session_;

  // The feeder's own.
  Tensor setup_;
  std::vector<std::deque<Index>> held_;  ///< the numbers of each worker's pieces
  std::vector<bool> is_set_up_;

  std::mutex mutex_;
  Index issued_ = 0;
  Index delivered_ = 0;
  bool is_over_ = false;  ///< no more pieces go out
  std::map<Index, Message> results_;
  std::exception_ptr error_;
};

}  // namespace

void pause_briefly() {
  std::this_thread::sleep_for(std::chrono::microseconds(500));
}

void Cluster::run(const Task& task, Session& session) {
  is_busy_ = true;
  bool is_settled = false;
  try {
    Dispatch(transport_, task, session).run(is_settled);
  } catch (...) {
    is_busy_ = !is_settled;
    throw;
  }
  is_busy_ = false;
}

void Cluster::dismiss() {
  for (int rank = 1; rank < size(); ++rank)
    transport_.send(rank, encoded({Value(dismissal_type, {})}));
  while (!transport_.has_sent_all()) pause_briefly();
  transport_.finish();
}

}  // namespace fovea
