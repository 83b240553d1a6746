// Conversion of pixels with an alpha channel to the opaque pixels that an Image holds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "fovea/tensor.hpp"

namespace fovea {

enum class AlphaMode {
  straight,       ///< unassociated: the colors are independent of alpha
  premultiplied,  ///< associated: the colors are already multiplied by alpha
};

namespace detail {

template <class T>
inline constexpr T white_level = std::is_floating_point_v<T> ? 1 : std::numeric_limits<T>::max();

template <class T>
T composite_sample(T color, T alpha, AlphaMode mode) {
  if constexpr (std::is_floating_point_v<T>) {
    const T opacity = std::clamp<T>(alpha, 0, 1);
    return (mode == AlphaMode::straight ? color * opacity : color) + (1 - opacity);
  } else {
    constexpr std::uint32_t white = white_level<T>;
    const std::uint32_t foreground =
        mode == AlphaMode::straight ? (std::uint32_t{color} * alpha + white / 2) / white : color;
    return static_cast<T>(std::min(white, foreground + white - alpha));
  }
}

template <class T, int ColorCount>
Tensor composite_pixels(const Tensor& pixels, AlphaMode mode) {
  Array<T> opaque({pixels.shape()[0], pixels.shape()[1], ColorCount});
  const T* input = pixels.values<T>().data();
  const T* const input_end = input + pixels.size();
  for (T* output = opaque.data(); input != input_end; input += ColorCount + 1) {
    const T alpha = input[ColorCount];
    for (int channel = 0; channel < ColorCount; ++channel) {
      *output++ =
          alpha == white_level<T> ? input[channel] : composite_sample(input[channel], alpha, mode);
    }
  }
  return std::move(opaque).freeze();
}

}  // namespace detail

/// Composites height x width x channels of u8, u16 or f32 on a white background. Alpha is the last
/// of 2 or 4 channels, and the result lacks it. Any other channel count is returned unchanged.
inline Tensor composite_on_white(const Tensor& pixels, AlphaMode mode = AlphaMode::straight) {
  const Index channel_count = pixels.shape()[2];
  if (pixels.shape().rank() != 3 || (channel_count != 2 && channel_count != 4)) return pixels;
  const auto composite = [&]<class T>(T /*sample*/) {
    return channel_count == 2 ? detail::composite_pixels<T, 1>(pixels, mode)
                              : detail::composite_pixels<T, 3>(pixels, mode);
  };
  if (pixels.dtype() == DType::u8) return composite(std::uint8_t{});
  return pixels.dtype() == DType::u16 ? composite(std::uint16_t{}) : composite(float{});
}

}  // namespace fovea
