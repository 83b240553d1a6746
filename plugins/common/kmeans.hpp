#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fovea/context.hpp"

namespace fovea {

struct KMeansOptions {
  Index clusters = 0;
  int iterations = 25;  ///< at most
  std::uint64_t seed = 0;
  double tolerance =
      0;  ///< it has converged when no more than this share of the points change their cluster
  Tensor start{};  ///< centres, in place of random points
};

struct Clustering {
  /// Of the points' element type. u8 centres are rounded means, and coarsely where that costs
  /// little.
  Tensor centres;
  int iterations = 0;
  bool converged = false;
};

/// Lloyd's algorithm on u8 or f32 points, from distinct random ones. An emptied cluster restarts
/// at a random point. Throws if there are fewer distinct points than clusters.
Clustering kmeans(const Tensor& points, const KMeansOptions& options, const Context& context = {});

/// How many of the points differ from each other, counted up to `most`.
Index count_distinct(const Tensor& points, Index most);

/// Of several runs on f32 points, the one with the least squared error.
Clustering best_kmeans(const Tensor& points, KMeansOptions options, int runs,
                       const Context& context = {});

/// For each u8 or f32 point, the row of the nearest centre.
std::vector<int> nearest_centres(const Tensor& points, const Tensor& centres,
                                 const Context& context = {});

/// The mean of each cluster's points, in their element type. No cluster may be empty.
Tensor cluster_means(const Tensor& points, std::span<const int> clusters,
                     const Context& context = {});

}  // namespace fovea
