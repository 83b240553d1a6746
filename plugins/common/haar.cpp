#include "common/haar.hpp"

#define HWY_TARGET_INCLUDE "common/haar.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Lookup = HaarIntegrals::Lookup;

/// In grey levels. It keeps the noise of a flat window from looking like structure.
constexpr float least_contrast = 4;

template <class D>
HWY_INLINE auto look_up(D d, const int* sums, const Lookup& lookup) {
  const hn::RebindToSigned<D> ints;
  const auto rectangle = [&](const int* at) HWY_ATTR {
    return hn::ConvertTo(d, (hn::LoadU(ints, sums + at[0]) - hn::LoadU(ints, sums + at[1])) -
                                (hn::LoadU(ints, sums + at[2]) - hn::LoadU(ints, sums + at[3])));
  };
  return rectangle(lookup.corners.data()) * hn::Set(d, lookup.weights[0]) +
         rectangle(&lookup.corners[4]) * hn::Set(d, lookup.weights[1]);
}

float haar_value(const int* sums, const Lookup& feature, const Lookup& contrast) {
  const hn::CappedTag<float, 1> d;
  return hn::GetLane(look_up(d, sums, feature)) /
         (hn::GetLane(look_up(d, sums, contrast)) + least_contrast);
}

/// Neighbouring windows share a vector, which goes on while any of them is alive.
void scan_row(const int* sums, std::span<const Stump> stumps, std::span<const Lookup> lookups,
              const Lookup& contrast, std::span<float> out) {
  const hn::CappedTag<float, 16> d;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  const auto rejected = hn::Set(d, HaarIntegrals::rejected);
  for (std::size_t x = 0; x < out.size(); x += lanes, sums += lanes) {
    const auto scale = look_up(d, sums, contrast) + hn::Set(d, least_contrast);
    auto alive = hn::FirstN(d, out.size() - x);
    auto total = hn::Zero(d);
    for (std::size_t i = 0; i < stumps.size() && (i % 4 != 0 || !hn::AllFalse(d, alive)); ++i) {
      const Stump& stump = stumps[i];
      total += hn::IfThenElse(look_up(d, sums, lookups[i]) > scale * hn::Set(d, stump.threshold),
                              hn::Set(d, stump.above), hn::Set(d, stump.below));
      alive = hn::And(alive, total >= hn::Set(d, stump.floor));
    }
    std::array<float, lanes> scores{};
    hn::StoreU(hn::IfThenElse(alive, total, rejected), d, scores.data());
    std::copy_n(scores.begin(), std::min(lanes, out.size() - x), &out[x]);
  }
}

/// Each pixel's channels are added to the running sums of their columns, and those along the row.
void integrate(Matrix<const std::uint8_t> grey, int* sums, Index stride, Index plane) {
  const Index width = grey.cols - 2;
  std::vector<unsigned> columns(haar_channels * width);
  for (Index y = 1; y + 1 < grey.rows; ++y) {
    const std::uint8_t* in = &grey(y, 1);
    unsigned* HWY_RESTRICT own = columns.data();
    for (Index x = 0; x < width; ++x) {
      own[x] += in[x];
      own[width + x] += std::abs(in[x + 1] - in[x - 1]);
      own[2 * width + x] += std::abs(in[x + grey.cols] - in[x - grey.cols]);
    }
    std::array<unsigned, haar_channels> running{};
    for (Index x = 0; x < width; ++x) {
      for (int c = 0; c < haar_channels; ++c)
        sums[c * plane + y * stride + x + 1] = static_cast<int>(running[c] += own[c * width + x]);
    }
  }
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(haar_value);
HWY_EXPORT(integrate);
HWY_EXPORT(scan_row);

bool lies_within(const HaarRectangle& rectangle, const WindowShape& window) {
  const auto [channel, y, x, rows, cols] = rectangle;
  return channel >= 0 && channel < haar_channels && std::min(y, x) >= 0 &&
         std::min(rows, cols) > 0 && rows <= window.rows - y && cols <= window.cols - x;
}

HaarFeature random_haar_feature(const WindowShape& window, Random& random) {
  const auto below = [&](Index end) { return static_cast<int>(random.below(end)); };
  while (true) {
    const HaarRectangle first{below(haar_channels), below(window.rows), below(window.cols),
                              1 + below((window.rows + 1) / 2), 1 + below((window.cols + 1) / 2)};
    const auto [channel, y, x, rows, cols] = first;
    // Edges and lines in both directions, a spot, and one direction of gradient against the other.
    const std::array<HaarRectangle, 6> seconds{{{channel, y, x + cols, rows, cols},
                                                {channel, y + rows, x, rows, cols},
                                                {channel, y, x - cols, rows, 3 * cols},
                                                {channel, y - rows, x, 3 * rows, cols},
                                                {channel, y - rows, x - cols, 3 * rows, 3 * cols},
                                                {haar_channels - channel, y, x, rows, cols}}};
    const HaarRectangle& second = seconds[below(seconds.size())];
    if (lies_within(first, window) && lies_within(second, window)) return {first, second};
  }
}

// A vector of windows may start at the last one.
HaarIntegrals::HaarIntegrals(Index rows, Index cols)
    : stride_(cols), plane_(rows * cols), sums_(haar_channels * plane_ + 16) {
  if (std::ssize(sums_) > INT32_MAX)
    throw Error("the image is too large for a cascade; shrink it first");
}

void HaarIntegrals::set(Matrix<const std::uint8_t> grey) {
  HWY_DYNAMIC_DISPATCH(integrate)(grey, sums_.data(), stride_, plane_);
}

HaarIntegrals::Lookup HaarIntegrals::lookup(const HaarFeature& feature) const {
  Lookup found{};
  for (int i = 0; i < 2; ++i) {
    const auto [channel, y, x, rows, cols] = feature[i];
    const auto top = static_cast<int>(channel * plane_ + y * stride_ + x);
    const auto bottom = static_cast<int>(top + rows * stride_);
    std::copy_n(std::array{bottom + cols, bottom, top + cols, top}.begin(), 4,
                &found.corners[4 * i]);
    found.weights[i] = (i == 0 ? 1.0F : -1.0F) / static_cast<float>(rows * cols);
  }
  return found;
}

HaarIntegrals::Lookup HaarIntegrals::contrast_lookup(const WindowShape& window) const {
  const auto rows = static_cast<int>(window.rows);
  const auto cols = static_cast<int>(window.cols);
  Lookup both = lookup({{{1, 0, 0, rows, cols}, {2, 0, 0, rows, cols}}});
  both.weights[1] = both.weights[0];
  return both;
}

float HaarIntegrals::value(const Lookup& feature, const Lookup& contrast) const {
  return HWY_DYNAMIC_DISPATCH(haar_value)(sums_.data(), feature, contrast);
}

void HaarIntegrals::scan(std::span<const Stump> stumps, std::span<const Lookup> lookups,
                         const Lookup& contrast, Index first_y, Index first_x,
                         Matrix<float> out) const {
  for (Index y = 0; y < out.rows; ++y) HWY_DYNAMIC_DISPATCH(scan_row)
  (&sums_[(first_y + y) * stride_ + first_x], stumps, lookups, contrast, out.row(y));
}

}  // namespace fovea
#endif
