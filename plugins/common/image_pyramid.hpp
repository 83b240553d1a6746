#pragma once

#include "fovea/features.hpp"
#include "fovea/image.hpp"

namespace fovea {

/// The image, then ever smaller copies while both sides keep `min_side` pixels.
Maps image_pyramid(const Image& image, int levels_per_octave, int min_side);

}  // namespace fovea
