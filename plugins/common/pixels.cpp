#include "common/pixels.hpp"

#define HWY_TARGET_INCLUDE "common/pixels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

/// Calls `body(tag, first pixel)` for whole vectors of bytes, and then for single pixels.
template <class Tag, class Body>
HWY_INLINE void for_pixels(Index count, const Body& body) {
  constexpr Index lanes = hn::MaxLanes(Tag());
  Index i = 0;
  for (; i + lanes <= count; i += lanes) body(Tag(), i);
  for (; i < count; ++i) body(hn::CappedTag<std::uint8_t, 1>(), i);
}

void brightness(const std::uint8_t* bgr, Index count, float* out) {
  using Bytes = hn::Rebind<std::uint8_t, hn::ScalableTag<float>>;
  for_pixels<Bytes>(count, [=](auto bytes, Index i) HWY_ATTR {
    const hn::Rebind<float, decltype(bytes)> d;
    const hn::RebindToSigned<decltype(d)> ints;
    hn::Vec<decltype(bytes)> b{};
    hn::Vec<decltype(bytes)> g{};
    hn::Vec<decltype(bytes)> r{};
    hn::LoadInterleaved3(bytes, bgr + 3 * i, b, g, r);
    const auto green = hn::ConvertTo(d, hn::PromoteTo(ints, g));
    const auto blue = hn::ConvertTo(d, hn::PromoteTo(ints, b)) - green;
    const auto red = hn::ConvertTo(d, hn::PromoteTo(ints, r)) - green;
    hn::StoreU(hn::Set(d, 1.0F / 255) * (green + hn::Set(d, Image::blue_share) * blue +
                                         hn::Set(d, Image::red_share) * red),
               d, out + i);
  });
}

void shift_channels(const std::uint8_t* bgr, const std::uint8_t* before, const std::uint8_t* after,
                    Index count, std::uint8_t* out) {
  for_pixels<hn::ScalableTag<std::uint8_t>>(count, [=](auto d, Index i) HWY_ATTR {
    const auto up = hn::SaturatedSub(hn::LoadU(d, after + i), hn::LoadU(d, before + i));
    const auto down = hn::SaturatedSub(hn::LoadU(d, before + i), hn::LoadU(d, after + i));
    std::array<hn::Vec<decltype(d)>, 3> channels{};
    hn::LoadInterleaved3(d, bgr + 3 * i, channels[0], channels[1], channels[2]);
    for (auto& channel : channels) channel = hn::SaturatedSub(hn::SaturatedAdd(channel, up), down);
    hn::StoreInterleaved3(channels[0], channels[1], channels[2], d, out + 3 * i);
  });
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(brightness);
HWY_EXPORT(shift_channels);

Tensor grey_floats(const Image& image) {
  if (image.pixels.dtype() != DType::u8 || image.channels() == 1) return image.grey();
  Array<float> grey({image.height(), image.width()});
  HWY_DYNAMIC_DISPATCH(brightness)
  (image.pixels.values<std::uint8_t>().data(), image.height() * image.width(), grey.data());
  return std::move(grey).freeze();
}

Tensor with_brightness(const Tensor& bgr, const std::uint8_t* before, const std::uint8_t* after) {
  Array<std::uint8_t> shifted(bgr.shape());
  HWY_DYNAMIC_DISPATCH(shift_channels)
  (bgr.values<std::uint8_t>().data(), before, after, bgr.size() / 3, shifted.data());
  return std::move(shifted).freeze();
}

}  // namespace fovea
#endif
