// Finds copies of an image and frames of one video by their fingerprints, in O(n log n) time.
#pragma once

#include <span>
#include <vector>

#include "support/fingerprint.hpp"

namespace fovea {

/// For each image, the index of the first image of its group. The images are in listing order, and
/// `labels` has one class for each.
std::vector<Index> group_near_duplicates(std::span<const Fingerprint> images,
                                         std::span<const int> labels);

/// How many of the `queries` are near-duplicates of one of the `references`.
Index count_near_duplicates(std::span<const Fingerprint> queries,
                            std::span<const Fingerprint> references);

}  // namespace fovea
