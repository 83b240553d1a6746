#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/nearest_centre.hpp"

namespace fovea {

enum class Metric { l1, l2 };

/// Exact search among float vectors.
class NeighbourSearch {
 public:
  NeighbourSearch() = default;
  NeighbourSearch(Tensor vectors, Metric metric);

  /// For each query, the rows of its `count` nearest vectors, nearest first; the earlier of equals.
  std::vector<std::vector<Index>> nearest(Matrix<const float> queries, Index count) const;

 private:
  /// Returns how far rounding moved the vector, in steps.
  float round_to_bytes(std::span<const float> vector, std::uint8_t* bytes) const;
  std::vector<std::vector<Index>> nearest_by_l1(Matrix<const float> queries, Index count) const;

  Tensor vectors_;
  Metric metric_ = Metric::l2;
  std::vector<float> lowest_;
  float levels_ = 0;
  float per_step_ = 1;
  float most_moved_ = 0;
  std::vector<NearestCentre> blocks_;
};

}  // namespace fovea
