#include "jobs/splits.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "fovea/random.hpp"
#include "jobs/near_duplicates.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

std::vector<int> rarest_classes(const Dataset& data) {
  std::map<int, Index> counts;
  for (Index position = 0; position < data.size(); ++position) {
    for (const int label : data.labels(position)) ++counts[label];
  }
  std::vector<int> classes;
  for (Index position = 0; position < data.size(); ++position) {
    const auto labels = data.labels(position);
    classes.push_back(
        labels.empty() ? -1 : *std::min_element(labels.begin(), labels.end(), [&](int a, int b) {
          return counts[a] < counts[b];
        }));
  }
  return classes;
}

std::vector<std::vector<Index>> groups_of(const Dataset& data) {
  boost::disjoint_sets_with_storage<> sets(data.size());
  std::unordered_map<std::uint64_t, Index> by_id;
  std::unordered_map<std::string_view, Index> by_group;
  const std::vector<Index> duplicate_groups = find_duplicate_groups(data);
  for (Index position = 0; position < data.size(); ++position) {
    sets.union_set(position, duplicate_groups[position]);
    const std::uint64_t id = data.identity(data.item(position)).id;
    if (id != 0) sets.union_set(position, by_id.try_emplace(id, position).first->second);
    if (!data.group(position).empty())
      sets.union_set(position, by_group.try_emplace(data.group(position), position).first->second);
  }
  std::unordered_map<Index, std::size_t> numbers;
  std::vector<std::vector<Index>> groups;
  for (Index position = 0; position < data.size(); ++position) {
    const auto [entry, is_new] = numbers.try_emplace(sets.find_set(position), groups.size());
    (is_new ? groups.emplace_back() : groups[entry->second]).push_back(position);
  }
  return groups;
}

std::vector<std::vector<Index>> shuffled(std::vector<std::vector<Index>> groups,
                                         std::uint64_t seed) {
  Random(mix(seed, "split")).shuffle(groups);
  return groups;
}

}  // namespace

std::vector<Index> find_duplicate_groups(const Dataset& data) {
  std::vector<Fingerprint> fingerprints;
  fingerprints.reserve(data.size());
  for (Index position = 0; position < data.size(); ++position)
    fingerprints.push_back(data.get_fingerprint(data.item(position)));
  return group_near_duplicates(fingerprints, rarest_classes(data));
}

Splitter::Splitter(const Dataset& data, Session& session) : classes_(rarest_classes(data)) {
  data.compute_fingerprints(session);
  groups_ = groups_of(data);
  for (const int label : classes_) ++totals_[label];
}

Splitter::Counts Splitter::counts_of(const std::vector<Index>& positions) const {
  Counts counts;
  for (const Index position : positions) ++counts[classes_[position]];
  return counts;
}

Split Splitter::split_by(const std::vector<int>& parts, int held_out) const {
  Split split;
  for (Index position = 0; position < std::ssize(parts); ++position)
    (parts[position] == held_out ? split.held_out : split.training).push_back(position);
  return split;
}

// Large groups go first, each to the fold that has least of its classes; the first few to one each.
std::vector<Split> Splitter::folds(int count, std::uint64_t seed) const {
  if (std::ssize(groups_) < count) {
    throw Error("there are ", count, " folds and only ",
                counted(std::ssize(groups_), groups_.size() == classes_.size() ? "image" : "group"),
                "; give a smaller --folds, or --validation. Copies and video frames form groups, "
                "which 'fovea data' lists");
  }
  auto order = shuffled(groups_, seed);
  std::stable_sort(order.begin(), order.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  std::vector<Counts> held(count);
  std::vector<Index> sizes(count);
  std::vector<int> parts(classes_.size());
  for (const std::vector<Index>& group : order) {
    const Counts own = counts_of(group);
    std::vector<std::pair<double, Index>> crowding;
    for (int fold = 0; fold < count; ++fold) {
      crowding.emplace_back(0, sizes[fold]);
      for (const auto& [label, number] : own)
        crowding.back().first += number * held[fold][label] / totals_.at(label);
    }
    const auto fold =
        static_cast<int>(std::min_element(crowding.begin(), crowding.end()) - crowding.begin());
    sizes[fold] += std::ssize(group);
    for (const auto& [label, number] : own) held[fold][label] += number;
    for (const Index position : group) parts[position] = fold;
  }
  std::vector<Split> splits(count);
  for (int fold = 0; fold < count; ++fold) splits[fold] = split_by(parts, fold);
  std::sort(splits.begin(), splits.end(),
            [](const Split& a, const Split& b) { return a.held_out < b.held_out; });
  return splits;
}

// A group is taken if that brings its classes nearer to their shares or, for want of any, if it can
// be.
Split Splitter::hold_out(double share, std::uint64_t seed) const {
  Counts held;
  Index held_out_count = 0;
  std::vector<int> parts(classes_.size());
  for (const bool any_will_do : {false, true}) {
    for (const std::vector<Index>& group : shuffled(groups_, seed)) {
      if (any_will_do && held_out_count > 0) break;
      double gain = 0;
      bool empties_a_class = false;
      const Counts own = counts_of(group);
      for (const auto& [label, number] : own) {
        const double missing = std::max(1.0, std::round(share * totals_.at(label))) - held[label];
        gain += std::abs(missing) - std::abs(missing - number);
        empties_a_class |= held[label] + number == totals_.at(label);
      }
      if (empties_a_class || (gain <= 0 && !any_will_do)) continue;
      for (const auto& [label, number] : own) held[label] += number;
      for (const Index position : group) parts[position] = 1;
      held_out_count += std::ssize(group);
    }
  }
  return split_by(parts, 1);
}

std::vector<Index> Splitter::sample(double share, Index most, std::uint64_t seed) const {
  std::vector<Index> positions = host::choose_items({}, std::ssize(classes_), 0);
  Counts left = totals_;
  for (auto& [label, number] : left)
    number =
        std::min(std::ceil(share * number - 1e-9), most > 0 ? static_cast<double>(most) : number);
  Random(mix(seed, "sample")).shuffle(positions);
  std::vector<Index> kept;
  for (const Index position : positions) {
    if (left[classes_[position]]-- > 0) kept.push_back(position);
  }
  return kept;
}

}  // namespace fovea
