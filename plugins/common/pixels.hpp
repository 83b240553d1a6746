// Loops over 8-bit colour pixels, which compilers do not vectorise by themselves.
#pragma once

#include <cstdint>

#include "fovea/image.hpp"

namespace fovea {

/// What `Image::grey` gives, to the bit.
Tensor grey_floats(const Image& image);

/// Adds each pixel's change in brightness to its three channels, which keeps its colour
/// differences. `before` and `after` have a byte for each pixel.
Tensor with_brightness(const Tensor& bgr, const std::uint8_t* before, const std::uint8_t* after);

}  // namespace fovea
