// The generalised distance transform of pictorial structures (Felzenszwalb and Huttenlocher, 2005).
// A part moves a few cells at most, so trying each move in SIMD lanes beats the lower envelope.
#pragma once

#include "fovea/tensor.hpp"

namespace fovea {

inline constexpr Index part_reach = 4;
inline constexpr Index part_moves = 2 * part_reach + 1;
/// The number of maps must be a multiple of this.
inline constexpr Index maps_at_once = 16;

/// `maps` has a row for each y, in which each x has one value for each map. `gains` has a column
/// for each map, and a row for each move: along x from -reach to reach, then along y. In place,
///   maps(y, x) = the greatest maps(y + reach + dy, x + reach + dx) + gain(dx) + gain(dy),
/// which leaves the last 2 x reach rows and columns without meaning.
void distance_transform(Matrix<float> maps, Matrix<const float> gains);

}  // namespace fovea
