// Vectors from the f32 cells, height x width x channels, under a box. `out` starts as zeros, and
// gets the channels of each of grid x grid bins. A bin beyond the cells takes the nearest.
#pragma once

#include <span>

#include "common/box.hpp"

namespace fovea {

/// Each cell counts by its area within the bin, so the result moves smoothly with the box.
void pool_means(const Tensor& cells, const Box& box, int grid, std::span<float> out);

/// The means over all of one map of a batch, which is count x height x width x channels.
void pool_whole(const Tensor& batch, Index index, int grid, std::span<float> out);

/// Bins are rounded to whole cells.
void pool_maxima(const Tensor& cells, const Box& box, int grid, std::span<float> out);

}  // namespace fovea
