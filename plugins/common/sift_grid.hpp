// The inner loops of dense SIFT, for one scale of an image that is already smoothed.
#pragma once

#include <array>
#include <cstdint>

#include "fovea/tensor.hpp"

namespace fovea {

inline constexpr Index sift_length = 128;

struct SiftGrid {
  Index bin_size = 0;
  Index step = 0;
  Index offset = 0;  ///< in both axes, the centre of the first descriptor's first bin
  Index rows = 0;
  Index cols = 0;
  std::array<float, 4> bin_weights{};
  float min_contrast = 0;
};

/// Writes rows x cols descriptors. The grid is not empty and lies within the image.
void describe_sift_grid(Matrix<const float> image, const SiftGrid& grid, std::uint8_t* descriptors);

}  // namespace fovea
