#include "runtime/recall.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/keys.hpp"

namespace fovea {

Recall::Recall(const Graph& graph, const Plan& plan, Cache& cache,
               std::span<const char* const> classes, std::uint64_t seed)
    : plan_(plan), cache_(cache), seed_(seed) {
  const std::vector<Key> keys = keys_of_steps(graph, plan, classes);
  std::vector<bool> follows_unrepeatable;
  for (const Step& step : plan.steps) {
    const bool is_serial = graph.nodes[step.node].is(host::Kind::serial);
    bool unrepeatable = is_serial || !is_cacheable(graph, step.node);
    for (const auto& port : step.inputs) {
      for (const SlotId slot : port) unrepeatable |= follows_unrepeatable[slot];
    }
    always_runs_.push_back(is_serial || step.output_count == 0);
    keeps_.push_back(step.action == Step::Action::process && !step.sees_truth && !unrepeatable);
    for (std::size_t port = 0; port < step.output_count; ++port) {
      follows_unrepeatable.push_back(unrepeatable);
      shelves_.push_back(keys[keeps_.size() - 1].with(port));
      stocked_.push_back(keeps_.back() && plan.readers[step.first_output + port] > 0 &&
                         cache.has_shelf(shelves_.back()));
      may_find_ |= stocked_.back();
    }
  }
  for (std::size_t port = 0; port < plan.steps[0].output_count; ++port)
    truth_wanted_.push_back(
        plan.readers[port] > 0 && graph.output_info({plan.steps[0].node, port}).truth ? 1 : 0);
}

Key Recall::entry_of(const Packet& packet) const {
  return Key().with(packet.id).with(packet.ticket.view).with(packet.ticket.view > 0 ? seed_ : 0);
}

void Recall::look_up(Packet& packet) const {
  packet.recalled.assign(shelves_.size(), {});
  packet.skipped_steps.assign(plan_.steps.size(), 0);
  for (const SlotId slot : plan_.results) packet.recalled[slot].needed = true;
  const bool looks = may_find_ && packet.id != 0 && !packet.failure;
  for (std::size_t index = plan_.steps.size() - 1; index > 0; --index) {
    const Step& step = plan_.steps[index];
    bool runs = always_runs_[index];
    for (SlotId slot = step.first_output; slot < step.first_output + step.output_count && !runs;
         ++slot) {
      Packet::Recalled& own = packet.recalled[slot];
      if (!own.needed) continue;
      const auto found =
          looks && stocked_[slot] ? cache_.read(shelves_[slot], entry_of(packet)) : std::nullopt;
      if (found) own = {true, found->at(0), Cache::seconds_to_read(*found)};
      runs = !found;
    }
    packet.skipped_steps[index] = runs ? 0 : 1;
    for (const auto& port : step.inputs) {
      for (const SlotId slot : port) packet.recalled[slot].needed |= runs;
    }
  }
}

void Recall::offer(std::size_t step, Packet& packet, std::span<const fovea_value* const> outputs,
                   double seconds) const {
  const Step& own_step = plan_.steps[step];
  double before = 0;
  for (const auto& port : own_step.inputs) {
    for (const SlotId slot : port) before = std::max(before, packet.recalled[slot].seconds);
  }
  for (std::size_t port = 0; port < outputs.size(); ++port) {
    Packet::Recalled& own = packet.recalled[own_step.first_output + port];
    own.seconds = before + seconds;
    if (!keeps_[step] || !own.needed || !outputs[port] || packet.id == 0) continue;
    const std::array value{Value::share(outputs[port])};
    if (!Cache::is_worth_keeping(value, own.seconds)) continue;
    cache_.write(shelves_[own_step.first_output + port], entry_of(packet), value, true);
    own.seconds = Cache::seconds_to_read(value);
  }
}

}  // namespace fovea
