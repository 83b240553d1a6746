#pragma once

#include <span>
#include <vector>

#include "common/nearest_centre.hpp"

namespace fovea {

/// Finds a near centre in two steps: the nearest of a few cells, and then the nearest of the
/// centres that the cell lists. A point's result does not depend on the other points.
class CellSearch {
 public:
  CellSearch() = default;
  /// `cells` and `centres` are both u8 or both f32. Each cell lists at least one row of `centres`.
  CellSearch(const Tensor& cells, const Tensor& centres, std::vector<std::vector<Index>> lists);

  void assign(const Tensor& points, std::span<int> nearest) const;

 private:
  NearestCentre cells_;
  std::vector<std::vector<Index>> lists_;
  std::vector<NearestCentre> listed_;
};

}  // namespace fovea
