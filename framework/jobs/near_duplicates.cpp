// No single distance threshold separates video frames from distinct look-alikes: two frames of a
// pan differ more than two photos of trousers. So the images are clustered by single linkage at
// every radius, and each cluster is judged by its size, its order and its surroundings.
#include "jobs/near_duplicates.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <ranges>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace fovea {
namespace {

/// Distances are in bits. Recompressing or resizing an image changes fewer than this.
constexpr int max_copy_distance = 20;
/// A pan by 2% of the width changes fewer than this.
constexpr int max_frame_distance = 64;
/// Unrelated images differ by more than this, which is two deviations below half of the bits.
constexpr int max_related_distance = 112;
/// A larger cluster needs more evidence than small distances, since look-alikes form chains.
constexpr std::size_t max_copy_count = 7;

/// A cluster that is connected at `radius` is isolated if no other image is within this distance.
constexpr int get_isolation_distance(int radius) {
  return radius + std::max(radius / 2, 12);
}

using ImageSets = boost::disjoint_sets_with_storage<>;
using ImagePair = std::pair<std::uint32_t, std::uint32_t>;
/// Indexed by distance.
using PairsByDistance =
    std::array<std::vector<ImagePair>, get_isolation_distance(max_frame_distance) + 1>;
using PairVisitor = std::function<void(ImagePair, int distance)>;

/// Removes the pairs that are not in a minimum spanning forest, by Kruskal's algorithm.
void prune_pairs(PairsByDistance& pairs, std::size_t image_count) {
  ImageSets sets(image_count);
  for (std::vector<ImagePair>& bucket : pairs) {
    std::vector<ImagePair> spanning_pairs;
    for (const auto& [first, second] : bucket) {
      const std::size_t first_root = sets.find_set(first);
      const std::size_t second_root = sets.find_set(second);
      if (first_root == second_root) continue;
      sets.link(first_root, second_root);
      spanning_pairs.emplace_back(first, second);
    }
    bucket = std::move(spanning_pairs);
  }
}

/// Compares each image with its neighbors in listing order, and in the orders of several rotations
/// of the hash (Charikar 2002). `visit` gets each close pair that is met.
PairsByDistance build_spanning_forest(std::span<const Fingerprint> images,
                                      const PairVisitor& visit) {
  constexpr int rotation_step = 16;
  constexpr std::size_t window_size = 8;
  PairsByDistance pairs;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> order;  // of sort keys and indices
  for (std::uint32_t index = 0; index < images.size(); ++index) {
    if (images[index].has_perceptual_hash()) order.emplace_back(0, index);
  }
  std::vector<Fingerprint> sorted_images(order.size());  // a copy, for memory locality
  const auto compare_neighbors = [&] {
    for (std::size_t i = 0; i < order.size(); ++i) sorted_images[i] = images[order[i].second];
    for (std::size_t i = 1; i < order.size(); ++i) {
      for (std::size_t j = i - std::min(i, window_size); j < i; ++j) {
        const int distance = compute_distance(sorted_images[j], sorted_images[i]);
        if (distance >= std::ssize(pairs)) continue;
        const ImagePair pair(order[j].second, order[i].second);
        pairs[distance].push_back(pair);
        if (visit) visit(pair, distance);
      }
    }
    prune_pairs(pairs, images.size());
  };
  compare_neighbors();
  for (int bit = 0; bit < Fingerprint::bit_count; bit += rotation_step) {
    for (auto& [key, index] : order)
      key = std::rotl(images[index].perceptual_hash[bit / 64], bit % 64);
    std::ranges::sort(order);
    compare_neighbors();
  }
  return pairs;
}

/// Groups images that all have different pixels.
class ClusterSelector {
 public:
  ClusterSelector(std::span<const Fingerprint> images, std::span<const int> labels)
      : images_(images), labels_(labels) {
    for (const int label : labels) ++class_sizes_[label];
  }

  ImageSets select_groups(const PairsByDistance& forest) const {
    ImageSets groups(images_.size());
    ImageSets clusters(images_.size());
    ImageSets surroundings(images_.size());  // the clusters at the isolation distance
    int joined_distance = 0;
    for (int radius = 0; radius <= max_frame_distance; ++radius) {
      if (forest[radius].empty()) continue;
      for (const auto& [first, second] : forest[radius]) clusters.union_set(first, second);
      for (; joined_distance <= get_isolation_distance(radius); ++joined_distance) {
        for (const auto& [first, second] : forest[joined_distance])
          surroundings.union_set(first, second);
      }
      std::vector<std::vector<std::size_t>> members(images_.size());
      std::vector<std::size_t> surrounding_sizes(images_.size());
      for (std::size_t index = 0; index < images_.size(); ++index) {
        members[clusters.find_set(index)].push_back(index);
        ++surrounding_sizes[surroundings.find_set(index)];
      }
      for (const auto& [first, second] : forest[radius]) {
        // Taken, so that each cluster that grew is judged once.
        const auto cluster = std::exchange(members[clusters.find_set(first)], {});
        const bool is_isolated = surrounding_sizes[surroundings.find_set(first)] == cluster.size();
        if (cluster.empty() || !is_group(cluster, radius, is_isolated)) continue;
        for (const std::size_t index : cluster) groups.union_set(index, cluster[0]);
      }
    }
    return groups;
  }

 private:
  using Cluster = std::span<const std::size_t>;

  bool is_group(Cluster cluster, int radius, bool is_isolated) const {
    const bool is_small = cluster.size() <= max_copy_count;
    return (is_small ? radius <= max_copy_distance : is_sequence(cluster, radius)) ||
           (is_isolated && !dominates_class(cluster));
  }

  /// Whether consecutive images are much closer than distant ones, with no jump like a cut.
  bool is_sequence(Cluster cluster, int radius) const {
    constexpr int min_ratio = 3;
    const int step = compute_typical_distance(cluster, 1);
    return min_ratio * step < compute_typical_distance(cluster, cluster.size() / 2) &&
           radius <= std::max(max_copy_distance, min_ratio * step);
  }

  /// The upper tercile, since half of the distances are small if each image is beside its copy.
  int compute_typical_distance(Cluster cluster, std::size_t offset) const {
    std::vector<int> distances;
    for (std::size_t i = offset; i < cluster.size(); ++i)
      distances.push_back(compute_distance(images_[cluster[i - offset]], images_[cluster[i]]));
    const auto tercile = distances.begin() + 2 * std::ssize(distances) / 3;
    std::ranges::nth_element(distances, tercile);
    return *tercile;
  }

  /// If most images of a class look alike, as parts on a production line do, that is the class.
  bool dominates_class(Cluster cluster) const {
    std::map<int, Index> counts;
    for (const std::size_t index : cluster) ++counts[labels_[index]];
    return std::ranges::any_of(counts, [&](const auto& entry) {
      return entry.second > 1 && 2 * entry.second > class_sizes_.at(entry.first);
    });
  }

  std::span<const Fingerprint> images_;
  std::span<const int> labels_;
  std::map<int, Index> class_sizes_;
};

/// Frames of a moving subject can differ as much as look-alikes do, but their order gives them
/// away. Returns the runs of consecutive `indices` whose steps are shorter than three quarters of
/// the distances between distant images, or none unless most steps are that short.
std::vector<std::span<const Index>> find_frame_runs(std::span<const Fingerprint> images,
                                                    std::span<const Index> indices) {
  const auto compute_distances = [&](std::size_t offset) {
    std::vector<int> distances;
    for (std::size_t i = offset; i < indices.size(); ++i)
      distances.push_back(compute_distance(images[indices[i - offset]], images[indices[i]]));
    return distances;
  };
  std::vector<int> baseline = compute_distances(indices.size() / 3);
  baseline.append_range(compute_distances(indices.size() / 2));
  const auto quartile = baseline.begin() + std::ssize(baseline) / 4;
  std::ranges::nth_element(baseline, quartile);
  const int max_step = std::min(*quartile - 1, max_related_distance);

  // Copies beside each other are no evidence. In a random order, a quarter of the steps are short.
  const std::vector<int> steps = compute_distances(1);
  double step_count = 0;
  double short_count = 0;
  for (const int step : steps) {
    if (step <= max_copy_distance) continue;
    ++step_count;
    if (step <= max_step) ++short_count;
  }
  const double chance_bound = step_count / 4 + 4 * std::sqrt(step_count * 3 / 16);
  if (short_count <= std::max(step_count / 2, chance_bound)) return {};

  std::vector<std::span<const Index>> runs;
  for (std::size_t first = 0, last = 0; last < indices.size(); ++last) {
    if (last < steps.size() && steps[last] <= max_step) continue;
    const auto run = indices.subspan(first, last + 1 - first);
    if (2 * run.size() <= indices.size()) runs.push_back(run);  // a longer run is the class itself
    first = last + 1;
  }
  return runs;
}

/// Returns the first index of the set of each element of `members`.
std::vector<Index> get_first_indices(ImageSets& sets, std::span<const std::size_t> members) {
  std::unordered_map<std::size_t, Index> first_by_set;
  std::vector<Index> first_indices;
  for (const auto [index, member] : std::views::enumerate(members))
    first_indices.push_back(first_by_set.try_emplace(sets.find_set(member), index).first->second);
  return first_indices;
}

/// `visit` gets indices of `images`; of several with equal pixels, the first.
std::vector<Index> compute_groups(std::span<const Fingerprint> images, std::span<const int> labels,
                                  const PairVisitor& visit) {
  std::unordered_map<std::uint64_t, std::size_t> distinct_by_hash;
  std::vector<std::size_t> distinct_indices;  // for each image
  std::vector<std::uint32_t> first_indices;   // for each distinct image
  std::vector<Fingerprint> distinct_images;
  std::vector<int> distinct_labels;
  for (std::uint32_t index = 0; index < images.size(); ++index) {
    auto [entry, is_new] =
        distinct_by_hash.try_emplace(images[index].pixel_hash, distinct_images.size());
    is_new |= images[index].pixel_hash == 0;
    distinct_indices.push_back(is_new ? distinct_images.size() : entry->second);
    if (!is_new) continue;
    first_indices.push_back(index);
    distinct_images.push_back(images[index]);
    distinct_labels.push_back(labels[index]);
  }
  const auto visit_first_copies = [&](ImagePair pair, int distance) {
    visit({first_indices[pair.first], first_indices[pair.second]}, distance);
  };
  ImageSets sets = ClusterSelector(distinct_images, distinct_labels)
                       .select_groups(build_spanning_forest(
                           distinct_images, visit ? visit_first_copies : PairVisitor()));
  return get_first_indices(sets, distinct_indices);
}

}  // namespace

std::vector<Index> group_near_duplicates(std::span<const Fingerprint> images,
                                         std::span<const int> labels) {
  const std::vector<std::size_t> groups(std::from_range, compute_groups(images, labels, {}));
  std::map<int, std::vector<Index>> indices_by_label;
  for (const auto [index, image] : std::views::enumerate(images)) {
    if (image.has_perceptual_hash()) indices_by_label[labels[index]].push_back(index);
  }
  ImageSets sets(images.size());
  for (const std::vector<Index>& indices : indices_by_label | std::views::values) {
    for (const std::span<const Index> run : find_frame_runs(images, indices)) {
      for (const Index index : run) sets.union_set(groups[index], groups[run[0]]);
    }
  }
  return get_first_indices(sets, groups);
}

Index count_near_duplicates(std::span<const Fingerprint> queries,
                            std::span<const Fingerprint> references) {
  if (queries.empty() || references.empty()) return 0;
  std::vector<Fingerprint> images(std::from_range, references);
  images.append_range(queries);
  // Models keep neither the order nor the classes of their images, so a group may be missed. A
  // query within the distance of a copy counts in any case.
  std::vector<bool> has_close_reference(images.size());
  const std::vector<Index> groups =
      compute_groups(images, std::vector<int>(images.size()), [&](ImagePair pair, int distance) {
        if (distance <= max_copy_distance && std::min(pair.first, pair.second) < references.size())
          has_close_reference[std::max(pair.first, pair.second)] = true;
      });
  return std::ranges::count_if(
      std::views::iota(references.size(), images.size()), [&](std::size_t index) {
        return has_close_reference[index] || groups[index] < std::ssize(references);
      });
}

}  // namespace fovea
