#include "runtime/program.hpp"

#include <xxhash.h>

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fovea/random.hpp"
#include "runtime/activity.hpp"
#include "runtime/profile.hpp"

namespace fovea {
namespace {

/// Marks a call into a node for crash reports and the profile.
class NodeCall {
 public:
  NodeCall(Profile* profile, std::string_view node, std::string_view item, long items)
      : activity_(node, item), profile_(profile), items_(items) {
    if (profile_) start_ = Clock::now();
  }
  NodeCall(const NodeCall&) = delete;
  NodeCall& operator=(const NodeCall&) = delete;
  ~NodeCall() {
    if (profile_) profile_->record(activity_.node, activity_.item, items_, start_);
  }

 private:
  Activity activity_;
  Profile* profile_;
  long items_;
  Clock::time_point start_;
};

}  // namespace

/// One step's view of one packet. At its end it stores the outputs and lets go of the inputs.
class Program::Arguments {
 public:
  Arguments(const Program& program, std::size_t index, Packet& packet)
      : step_(program.plan_.steps[index]),
        readers_(program.plan_.readers),
        packet_(packet),
        outputs_(step_.output_count) {
    for (const auto& slots : step_.inputs) {
      bool whole = true;
      for (const SlotId slot : slots) {
        values_.push_back(packet.slots[slot].value.raw());
        whole &= values_.back() != nullptr;
      }
      complete &= whole;
      inputs_.push_back({whole ? slots.size() : 0, nullptr});
    }
    const fovea_value* const* next = values_.data();
    for (std::size_t port = 0; port < inputs_.size(); ++port) {
      inputs_[port].values = std::exchange(next, next + step_.inputs[port].size());
    }
    // What is the same in every pass can be kept from one to the next.
    const bool is_steady = step_.action == Step::Action::process && !step_.sees_truth;
    item = host::make_item(inputs_.data(), outputs_.data());
    item.seed = mix(is_steady ? packet.steady_seed : packet.seed, program.name_hashes_[index]);
    item.view = packet.ticket.view;
    item.frame = packet.ticket.frame;
    item.group_id = packet.ticket.group_id;
    item.stream_id = packet.ticket.stream_id;
    item.frame_info = packet.ticket.frame_info;
  }
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  ~Arguments() {
    for (std::size_t port = 0; port < outputs_.size(); ++port) {
      Value output = Value::adopt(outputs_[port]);
      const SlotId slot = step_.first_output + port;
      if (readers_[slot] > 0) packet_.store(slot, std::move(output));
    }
    for (const auto& slots : step_.inputs) {
      for (const SlotId slot : slots) {
        if (readers_[slot] == 1 || --packet_.slots[slot].readers_left == 0) packet_.clear(slot);
      }
    }
  }

  bool complete = true;  ///< no input failed upstream
  fovea_item item{};

 private:
  const Step& step_;
  const std::vector<int>& readers_;
  Packet& packet_;
  boost::container::small_vector<const fovea_value*, 4> values_;
  boost::container::small_vector<fovea_input, 4> inputs_;
  boost::container::small_vector<const fovea_value*, 4> outputs_;
};

std::uint64_t content_hash(const Value& value) {
  std::uint64_t hash = 0;
  for (const Field& field : value.fields()) {
    hash = XXH3_64bits_withSeed(field.tensor.bytes().data(), field.tensor.bytes().size(), hash);
  }
  return hash;
}

host::Recipe recipe_of(const GraphNode& node) {
  return {node.type->code(), node.name, node.settings, node.type->closure};
}

host::Instance create_node(const Graph& graph, NodeId id, Session& session) {
  const GraphNode& node = graph.nodes[id];
  const host::Recipe recipe = recipe_of(node);
  const Value& state = graph.nodes[node.reuses.value_or(id)].state;
  const Activity activity(node.name, "");
  try {
    return {recipe, session, state};
  } catch (const Error& error) {
    const std::string text =
        message(node.at.text(), ": '", node.name, "' (", node.type->name, "): ", error.what());
    if (state) throw Error(text);
    throw UsageError(text);
  }
}

Program::Program(const Graph& graph, const Goal& goal, Session& session, std::uint64_t seed,
                 const host::Instance* fitted)
    : graph_(graph),
      goal_(goal),
      plan_(plan_pass(graph, goal)),
      session_(session),
      seed_(seed),
      fingerprinter_(graph, session.options().cache) {
  for (const Step& step : plan_.steps) {
    name_hashes_.push_back(mix(0, graph.nodes[step.node].name));
    if (step.action == Step::Action::load)
      instances_.emplace_back();
    else
      instances_.push_back(std::make_unique<host::Instance>(
          fitted && step.node == goal.fitting ? *fitted : create_node(graph, step.node, session)));
  }
  if (fitted) interim_state_ = fitted->state();
  if (Cache* cache = session.options().cache)
    recall_.emplace(graph, plan_, *cache, session.classes(), seed);
}

void Program::load(Packet& packet, fovea_item& item) const {
  Ticket& ticket = packet.ticket;
  try {
    if (ticket.source) {
      const Clock::time_point start = ticket.needs_fingerprint ? Clock::now() : Clock::time_point();
      ticket.source->load(session_, *ticket.listing, ticket.index, item);
      if (ticket.needs_fingerprint) {
        const double load_seconds = seconds_since(start);
        packet.fingerprint = fingerprinter_.find_cached(item.id);
        if (!packet.fingerprint && fingerprinter_.is_decoded(item))
          packet.fingerprint = fingerprinter_.compute(item, load_seconds);
      }
    } else if (ticket.given) {
      item.id = content_hash(ticket.given);
      item.outputs[0] = std::move(ticket.given).detach();
    } else {
      packet.fail(0, ticket.error);
    }
  } catch (const Error& error) {
    packet.fail(0, error.what());
  }
  packet.id = item.id;
  packet.seed = mix(mix(seed_, item.id), ticket.view);
  packet.steady_seed = ticket.view > 0 ? packet.seed : mix(mix(graph_.seed, item.id), 0);
}

// The id comes first, since with it the cache may make decoding needless.
void Program::load_what_is_needed(Packet& packet, fovea_item& item) const {
  if (recall_->may_find() && packet.ticket.source) item.wanted = recall_->truth_wanted();
  load(packet, item);
  recall_->look_up(packet);
  const std::span outputs(item.outputs, plan_.steps[0].output_count);
  bool is_whole = packet.fingerprint || !packet.ticket.needs_fingerprint;
  for (std::size_t port = 0; port < outputs.size(); ++port)
    is_whole &= outputs[port] || !packet.recalled[port].needed;
  if (!std::exchange(item.wanted, nullptr) || is_whole || packet.failure) return;
  for (const fovea_value*& output : outputs) Value::adopt(std::exchange(output, nullptr));
  const std::uint64_t id = packet.id;
  load(packet, item);
  if (packet.id == id) return;
  // The file has just changed, so nothing that was found belongs to it.
  const std::uint64_t new_id = std::exchange(packet.id, 0);
  recall_->look_up(packet);
  packet.id = new_id;
}

bool Program::spare(std::size_t step, Packet& packet, fovea_item& item) const {
  if (packet.skipped_steps.empty() || step == 0 || packet.skipped_steps[step] == 0) return false;
  for (std::size_t port = 0; port < plan_.steps[step].output_count; ++port)
    item.outputs[port] =
        std::move(packet.recalled[plan_.steps[step].first_output + port].value).detach();
  return true;
}

void Program::offer(std::size_t step, Packet& packet, const fovea_item& item,
                    double seconds) const {
  if (!packet.recalled.empty())
    recall_->offer(step, packet, {item.outputs, plan_.steps[step].output_count}, seconds);
}

void Program::call(std::size_t step, Packet& packet, fovea_item& item) const {
  const NodeCall mark(session_.options().profile, node_name(step), packet.ticket.name, 1);
  try {
    switch (plan_.steps[step].action) {
      case Step::Action::load:
        return recall_ ? load_what_is_needed(packet, item) : load(packet, item);
      case Step::Action::process:
        return instances_[step]->process(session_, std::array{&item});
      case Step::Action::collect:
        return instances_[step]->collect(session_, item);
      case Step::Action::illustrate:
        return instances_[step]->illustrate(session_, item);
    }
  } catch (const Error& error) {
    packet.fail(step, message("the node '", node_name(step), "' failed: ", error.what()));
  }
}

void Program::run(std::size_t step, Packet& packet) const {
  if (packet.is_away && plan_.steps[step].stays_home) return;
  if (graph_.nodes[plan_.steps[step].node].is(host::Kind::serial))
    stream_boundaries_[step].advance_to(packet.ticket, *instances_[step], node_name(step),
                                        session_);
  Arguments arguments(*this, step, packet);
  if (spare(step, packet, arguments.item)) return;
  if (!arguments.complete && !graph_.nodes[plan_.steps[step].node].is(host::Kind::reducer)) return;
  if (!recall_) return call(step, packet, arguments.item);
  const Clock::time_point start = Clock::now();
  call(step, packet, arguments.item);
  offer(step, packet, arguments.item, seconds_since(start));
}

void Program::run_batch(std::size_t step, std::span<Packet* const> packets) const {
  if (!packets.empty() && packets[0]->is_away && plan_.steps[step].stays_home) return;
  std::deque<Arguments> all;
  std::vector<fovea_item*> items;
  for (Packet* packet : packets) {
    Arguments& arguments = all.emplace_back(*this, step, *packet);
    arguments.complete &= !spare(step, *packet, arguments.item);
    if (arguments.complete) items.push_back(&arguments.item);
  }
  if (items.empty()) return;
  const Clock::time_point start = Clock::now();
  try {
    const std::string batch = message("the batch from ", packets[0]->ticket.name);
    const NodeCall mark(session_.options().profile, node_name(step),
                        packets.size() > 1 ? std::string_view(batch) : packets[0]->ticket.name,
                        std::ssize(items));
    instances_[step]->process(session_, items);
  } catch (const Error&) {
    // One at a time, to find the items at fault and spare the others.
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i].complete) call(step, *packets[i], all[i].item);
    }
  }
  const double each = seconds_since(start) / static_cast<double>(items.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].complete) offer(step, *packets[i], all[i].item, each);
  }
}

void Program::run_alone(Packet& packet) const {
  for (const Stage& stage : plan_.stages) {
    std::unique_lock lock(serial_mutex_, std::defer_lock);
    if (stage.mode == Stage::Mode::serial) lock.lock();
    for (const std::size_t step : stage.steps) run(step, packet);
  }
}

void Program::run_at_home(Packet& packet) const {
  for (std::size_t step = 0; step < plan_.steps.size(); ++step) {
    if (plan_.steps[step].stays_home) run(step, packet);
  }
}

std::vector<Value> Program::results_of(Ticket ticket) const {
  Packet packet(plan_);
  packet.reset(plan_, std::move(ticket), 0);
  run_alone(packet);
  if (packet.failure) throw Error(packet.failure->text);
  return packet.results(plan_);
}

void Program::finish() const {
  for (std::size_t step = 1; step < instances_.size(); ++step) {
    stream_boundaries_[step].advance_to({}, *instances_[step], node_name(step), session_);
    const Activity activity(node_name(step), "");
    try {
      instances_[step]->finish(session_);
    } catch (const Error& error) {
      throw Error("the node '", node_name(step), "' could not finish: ", error.what());
    }
  }
}

}  // namespace fovea
