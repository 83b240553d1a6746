#pragma once

#include <span>

#include "fovea/image.hpp"

namespace fovea {

inline constexpr Index hog_channels = 31;

/// Histograms of oriented gradients as Felzenszwalb, Girshick, McAllester and Ramanan (2010) define
/// them: f32, rows x columns x 31, with 18 directed, 9 undirected and 4 texture channels. A cell
/// counts if at least half of it is in the image. Colour uses each pixel's strongest channel.
Tensor hog_cells(const Image& image, Index cell_size);

/// Turns rows x `cols` cells into those of the image flipped left to right.
void mirror_hog(std::span<float> cells, Index cols);

}  // namespace fovea
