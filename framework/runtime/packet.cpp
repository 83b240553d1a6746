#include "runtime/packet.hpp"

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fovea {

Index bytes_of(const Value& value) {
  if (!value) return 0;
  Index total = 0;
  for (const fovea_tensor& tensor : std::span(value.raw()->tensors, value.raw()->tensor_count))
    total += std::accumulate(tensor.shape, tensor.shape + tensor.rank,
                             size_of(static_cast<DType>(tensor.dtype)), std::multiplies());
  return total;
}

Packet::Packet(const Plan& plan) : slots(plan.readers.size()), stages(plan.stages.size()) {}

void Packet::reset(const Plan& plan, Ticket next, Index next_position) {
  constexpr auto relaxed = std::memory_order_relaxed;
  ticket = std::move(next);
  position = next_position;
  failure.reset();
  id = 0;
  fingerprint.reset();
  for (SlotId slot = 0; slot < slots.size(); ++slot)
    slots[slot].readers_left.store(plan.readers[slot], relaxed);
  int last_stages = 0;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    stages[stage].predecessors_left.store(plan.stages[stage].predecessors, relaxed);
    stages[stage].batch_arrivals.store(0, relaxed);
    if (plan.stages[stage].successors.empty()) ++last_stages;
  }
  last_stages_left.store(last_stages, relaxed);
}

std::vector<Value> Packet::results(const Plan& plan) const {
  std::vector<Value> values;
  values.reserve(plan.results.size());
  for (const SlotId slot : plan.results) values.push_back(slots[slot].value);
  return values;
}

void Packet::store(SlotId slot, Value value) {
  constexpr Index min_counted_bytes = 1 << 16;  // so that threads do not contend over small items
  Slot& own = slots[slot];
  const Index bytes = held ? bytes_of(value) : 0;
  const Index counted = bytes >= min_counted_bytes ? bytes : 0;
  if (held && counted != own.counted_bytes) *held += counted - own.counted_bytes;
  own.counted_bytes = counted;
  own.value = std::move(value);
}

void Packet::fail(std::size_t step, std::string text) {
  const std::scoped_lock lock(failure_mutex);
  if (!failure || step < failure->step) failure = {step, std::move(text)};
}

}  // namespace fovea
