// dlib picks its SIMD when it is compiled, so it has a file and flags of its own.
#pragma once

#include <cstdint>

namespace fovea {

/// The number of cells.
long dlib_hog(const std::uint8_t* bgr, long height, long width, int cell_size);

/// One 80 x 80 window over a pyramid with steps of 5/6. Returns the number of detections.
long dlib_scan(const std::uint8_t* bgr, long height, long width);

}  // namespace fovea
