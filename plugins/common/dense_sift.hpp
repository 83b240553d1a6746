#pragma once

#include <vector>

#include "fovea/features.hpp"
#include "fovea/image.hpp"

namespace fovea {

inline constexpr int largest_sift_bin = 64;

struct DenseSiftOptions {
  int step = 3;                             ///< pixels between descriptors
  std::vector<int> bin_sizes{4, 6, 8, 10};  ///< one scale each; a descriptor is 4 x 4 bins
  double smoothing = 1.0 / 6;               ///< the blur's deviation, as a share of the bin size
  double window = 1.5;                      ///< the deviation, in bins, of the weights on the bins
  double min_contrast = 0.005;              ///< a patch with a lower mean gradient becomes zeros
};

/// Lowe's SIFT descriptor on a grid, at several scales with common centres, and with the piecewise
/// flat window of VLFeat's fast dense SIFT. Descriptors are 128 bytes (512 times the unit vector),
/// ordered by scale, row and column.
Features dense_sift(const Image& image, const DenseSiftOptions& options);

}  // namespace fovea
