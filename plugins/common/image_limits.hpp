#pragma once

#include <cstdint>

namespace fovea {

/// A larger image or video frame is refused before it is decoded.
inline constexpr std::int64_t max_pixel_count = 250'000'000;

}  // namespace fovea
