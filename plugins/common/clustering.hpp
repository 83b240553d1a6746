// Ways to cluster f32 points other than k-means. Each compares all pairs, so callers sample.
#pragma once

#include <vector>

#include "common/prototypes.hpp"

namespace fovea {

/// Each point's cluster, from merging by Ward's criterion until `count` are left. It follows chains
/// of nearest neighbours, so it needs no table of distances.
std::vector<int> ward_clusters(Matrix<const float> points, Index count,
                               const Context& context = {});
Prototypes agglomerate(const Tensor& points, Index count, const Context& context = {});

/// The modes under a flat kernel (Comaniciu and Meer, 2002), densest first and at most `most`. For
/// a `radius` of 0 it takes the mean distance within which a point has 1 / `most` of the others.
Prototypes mean_shift(const Tensor& points, Index most, double radius, const Context& context = {});

/// The normalised cut of Ng, Jordan and Weiss (2001), on the graph of nearest neighbours.
Prototypes spectral_clusters(const Tensor& points, Index count, Index neighbours,
                             const Context& context = {});

/// The most points that each can take in about a minute.
inline constexpr int most_for_ward = 20'000;
inline constexpr int most_for_mean_shift = 20'000;
inline constexpr int most_for_spectral = 3000;

}  // namespace fovea
