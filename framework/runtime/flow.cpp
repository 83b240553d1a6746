#include "runtime/flow.hpp"

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace fovea {
namespace {

namespace flow = tbb::flow;

/// Enough that one slow item does not leave the other threads idle.
constexpr Index items_per_thread = 8;

/// A larger item, such as one with thousands of regions, is a batch in itself.
constexpr Index most_bytes_held_for_a_batch = 2 << 20;

Index input_bytes(const Step& step, const Packet& packet) {
  Index bytes = 0;
  for (const auto& port : step.inputs) {
    for (const SlotId slot : port) bytes += bytes_of(packet.slots[slot].value);
  }
  return bytes;
}

Index batch_size(const Program& program, const Feed& feed) {
  return feed.total > 0 ? program.plan().batch : 1;
}

// feed -> limiter -> stages -> sequencer -> sink -> the limiter's token.
//
// Stages are not joined by edges, since join_node has a fixed arity and can pair up the wrong
// items. Each packet counts the stages it waits for, and the last to finish sends it on.
class Flow {
 public:
  Flow(const Program& program, const Feed& feed, const std::function<void(const Packet&)>& sink)
      : program_(program),
        plan_(program.plan()),
        feed_(feed),
        sink_(sink),
        batch_(batch_size(program, feed)),
        // The input node reads one item ahead of the limiter.
        ring_(in_flight_limit(program, feed)),
        input_(graph_, [this](tbb::flow_control& control) { return emit(control); }),
        limiter_(graph_, ring_.size() - 1),
        in_order_(graph_, position_of),
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the analyser loses `this`
        last_(graph_, flow::serial, [this](Packet* packet) { return deliver(*packet); }) {
    for (std::size_t stage = 0; stage < plan_.stages.size(); ++stage) add_stage(stage);
    flow::make_edge(input_, limiter_);
    flow::make_edge(limiter_, *entries_.front());
    flow::make_edge(in_order_, last_);
    flow::make_edge(last_, limiter_.decrementer());
  }

  void run() {
    input_.activate();
    graph_.wait_for_all();
    if (error_) std::rethrow_exception(error_);
    // A stranded sequencer would end the wait as if all were well.
    if (delivered_ != emitted_ || !fed_all_) {
      throw Error("internal error: only ", delivered_, " of ", emitted_,
                  " items came out of a pass");
    }
  }

 private:
  static constexpr auto position_of = [](const Packet* packet) -> std::size_t {
    return packet->position;
  };

  /// After the first exception no more work starts, and the packets in flight drain away.
  template <class Work>
  void unless_stopped(const Work& work) noexcept {
    if (stopped_.load(std::memory_order_relaxed)) return;
    try {
      if (program_.session().cancelled()) throw Error("cancelled");
      work();
    } catch (...) {
      if (!stopped_.exchange(true)) error_ = std::current_exception();
    }
  }

  std::unique_ptr<Packet>& at(Index position) { return ring_[position % ring_.size()]; }

  Packet* emit(tbb::flow_control& control) {
    Packet* packet = nullptr;
    unless_stopped([&] {
      std::optional<Ticket> ticket;
      if (!fed_all_) tbb::this_task_arena::isolate([&] { ticket = feed_.next(); });
      fed_all_ = !ticket;
      if (!ticket) return;
      if (!at(emitted_)) at(emitted_) = std::make_unique<Packet>(plan_);
      packet = at(emitted_).get();
      packet->held = &held_;
      packet->is_away = feed_.is_away;
      packet->reset(plan_, std::move(*ticket), emitted_++);
    });
    if (!packet) control.stop();
    return packet;
  }

  void add_stage(std::size_t stage) {
    const bool serial = plan_.stages[stage].mode == Stage::Mode::serial;
    auto& worker = workers_.emplace_back(graph_, serial ? flow::serial : flow::unlimited,
                                         [this, stage](Packet* packet) {
                                           if (plan_.stages[stage].mode == Stage::Mode::batched)
                                             join_batch(stage, *packet);
                                           else
                                             run_stage(stage, *packet);
                                           return flow::continue_msg();
                                         });
    entries_.push_back(&worker);
    if (serial) {
      entries_.back() = &sequencers_.emplace_back(graph_, position_of);
      flow::make_edge(sequencers_.back(), worker);
    }
  }

  /// Isolated, so that a node waiting in a parallel loop is not entered again on the same thread.
  template <class Work>
  void run_nodes(const Work& work) {
    unless_stopped([&] { tbb::this_task_arena::isolate(work); });
  }

  /// While the items in flight hold too much, new ones wait. The oldest batch never does, since all
  /// the others wait for it.
  bool park(Packet& packet) {
    if (held_.load(std::memory_order_relaxed) <= program_.session().memory().for_items())
      return false;
    const std::scoped_lock lock(parking_mutex_);
    if (packet.position / batch_ <= delivered_ / batch_) return false;
    parked_.push_back(&packet);
    return true;
  }

  void run_stage(std::size_t stage, Packet& packet) {
    if (stage == 0 && park(packet)) return;
    run_nodes([&] {
      for (const std::size_t step : plan_.stages[stage].steps) program_.run(step, packet);
    });
    send_on(stage, packet);
  }

  /// Batches are fixed runs of positions. The last member to arrive runs them all.
  void join_batch(std::size_t stage, Packet& packet) {
    const std::size_t step = plan_.stages[stage].steps.front();
    packet.stages[stage].ran_alone =
        input_bytes(plan_.steps[step], packet) > most_bytes_held_for_a_batch;
    if (packet.stages[stage].ran_alone) run_nodes([&] { program_.run(step, packet); });
    const Index first = packet.position - packet.position % batch_;
    const Index size = batch_ == 1 ? 1 : std::min(batch_, feed_.total - first);
    if (++at(first)->stages[stage].batch_arrivals < size) return;
    std::vector<Packet*> members(size);
    for (Index i = 0; i < size; ++i) members[i] = at(first + i).get();
    std::vector<Packet*> waiting = members;
    std::erase_if(waiting, [&](const Packet* member) { return member->stages[stage].ran_alone; });
    run_nodes([&] { program_.run_batch(step, waiting); });
    for (Packet* member : members) send_on(stage, *member);
  }

  void send_on(std::size_t stage, Packet& packet) {
    const auto& successors = plan_.stages[stage].successors;
    if (successors.empty() && --packet.last_stages_left == 0) in_order_.try_put(&packet);
    for (const std::size_t next : successors) {
      if (--packet.stages[next].predecessors_left == 0) entries_[next]->try_put(&packet);
    }
  }

  flow::continue_msg deliver(Packet& packet) {
    unless_stopped([&] { sink_(packet); });
    for (const SlotId slot : plan_.results) packet.clear(slot);
    for (SlotId slot = 0; feed_.is_away && slot < packet.slots.size(); ++slot) packet.clear(slot);
    std::unique_lock lock(parking_mutex_);
    ++delivered_;
    const std::vector<Packet*> waiting = std::exchange(parked_, {});
    lock.unlock();
    for (Packet* next : waiting) entries_.front()->try_put(next);
    return {};
  }

  const Program& program_;
  const Plan& plan_;
  const Feed& feed_;
  const std::function<void(const Packet&)>& sink_;
  Index batch_;
  std::vector<std::unique_ptr<Packet>> ring_;
  Index emitted_ = 0;
  Index delivered_ = 0;
  bool fed_all_ = false;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr error_;
  std::atomic<Index> held_ = 0;
  std::mutex parking_mutex_;
  std::vector<Packet*> parked_;

  flow::graph graph_;
  flow::input_node<Packet*> input_;
  flow::limiter_node<Packet*> limiter_;
  flow::sequencer_node<Packet*> in_order_;
  flow::function_node<Packet*> last_;
  std::deque<flow::function_node<Packet*>> workers_;
  std::deque<flow::sequencer_node<Packet*>> sequencers_;
  std::vector<flow::receiver<Packet*>*> entries_;
};

}  // namespace

Index in_flight_limit(const Program& program, const Feed& feed) {
  const Index threads = program.session().threads();
  return 1 + std::max(threads * items_per_thread, (threads + 1) * batch_size(program, feed));
}

void run_flow(const Program& program, const Feed& feed,
              const std::function<void(const Packet&)>& sink) {
  program.session().execute([&] { Flow(program, feed, sink).run(); });
  if (!feed.is_away) program.finish();
}

}  // namespace fovea
