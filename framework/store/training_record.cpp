#include "store/training_record.hpp"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <vector>

namespace fovea {
namespace {

template <class T>
void merge_sorted(std::vector<T>& target, const std::vector<T>& additions) {
  target.append_range(additions);
  std::ranges::sort(target);
  target.erase(std::ranges::unique(target).begin(), target.end());
}

Tensor pack_hashes(const std::vector<std::uint64_t>& hashes) {
  return Tensor::of(std::vector<Index>(std::from_range, hashes));
}

std::vector<std::uint64_t> unpack_hashes(const Tensor& packed) {
  if (!packed) return {};
  return std::vector<std::uint64_t>(std::from_range, packed.values<Index>());
}

}  // namespace

void TrainingRecord::merge(const TrainingRecord& other) {
  merge_sorted(ids, other.ids);
  merge_sorted(fingerprints, other.fingerprints);
  merge_sorted(group_hashes, other.group_hashes);
}

Value TrainingRecord::to_value() const {
  const auto [ids_name, fingerprints_name, groups_name] = tensor_names;
  return {"fovea.training_record/1",
          {{ids_name, pack_hashes(ids)},
           {fingerprints_name, pack_fingerprints(fingerprints)},
           {groups_name, pack_hashes(group_hashes)}}};
}

TrainingRecord TrainingRecord::from_value(const Value& value) {
  const auto [ids_name, fingerprints_name, groups_name] = tensor_names;
  const Tensor packed = value.find(fingerprints_name);
  TrainingRecord record;
  record.merge({unpack_hashes(value.find(ids_name)),
                packed ? unpack_fingerprints(packed) : std::vector<Fingerprint>(),
                unpack_hashes(value.find(groups_name))});
  return record;
}

}  // namespace fovea
