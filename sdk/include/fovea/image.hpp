#pragma once

#include <cstdint>
#include <utility>

#include "fovea/frame.hpp"

namespace fovea {

struct Image {
  static constexpr const char* type = "fovea.image/1";
  /// In brightness, after ITU-R BT.601. Green has the rest.
  static constexpr float blue_share = 0.114F;
  static constexpr float red_share = 0.299F;

  /// Height x width x channels (1 for grey, 3 for BGR). White is 255 in u8, 65535 in u16, 1 in f32.
  Tensor pixels;
  Frame frame;

  /// An image that is its own original.
  static Image original(const Tensor& pixels) {
    const Shape& shape = pixels.shape();
    return {pixels, {static_cast<double>(shape[1]), static_cast<double>(shape[0])}};
  }

  Index height() const { return pixels.shape()[0]; }
  Index width() const { return pixels.shape()[1]; }
  Index channels() const { return pixels.shape()[2]; }
  float white() const {
    if (pixels.dtype() == DType::f32) return 1;
    return pixels.dtype() == DType::u8 ? 255 : 65535;
  }

  /// Brightness from 0 to 1, as f32 of height x width, whatever the depth and channels.
  Tensor grey() const {
    if (pixels.dtype() == DType::u8) return grey_from<std::uint8_t>();
    return pixels.dtype() == DType::u16 ? grey_from<std::uint16_t>() : grey_from<float>();
  }

  Value value() const { return {type, {{"pixels", pixels}, {"frame", frame.tensor()}}}; }
  static Image from(const Value& value) {
    Image image{expect(value, "pixels", {DType::u8, DType::u16, DType::f32},
                       {any_size, any_size, any_size}),
                Frame::in(value)};
    if (image.pixels.size() == 0 || (image.channels() != 1 && image.channels() != 3)) {
      throw Error("an image needs pixels of 1 or 3 channels, not ", image.pixels.shape().text());
    }
    return image;
  }

 private:
  template <class T>
  Tensor grey_from() const {
    const T* in = pixels.values<T>().data();
    const Index count = height() * width();
    const float scale = 1 / white();
    Array<float> grey({height(), width()});
    float* out = grey.data();
    if (channels() == 1) {
      for (Index i = 0; i < count; ++i) out[i] = scale * in[i];
    } else {
      // Arranged so that equal channels give exactly the grey result.
      for (Index i = 0; i < count; ++i, in += 3) {
        const float green = in[1];
        out[i] = scale * (green + blue_share * (in[0] - green) + red_share * (in[2] - green));
      }
    }
    return std::move(grey).freeze();
  }
};

}  // namespace fovea
