// A pixel's eight orientation bins lie side by side, so one vector filters all of them. SIFT's
// bilinear binning is a triangular filter, which costs the same at any size as two running sums.
// The sums are integers, so they never drift; rows stream through rings that stay in cache.
#include "common/sift_grid.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>

#define HWY_TARGET_INCLUDE "common/sift_grid.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

constexpr Index orientations = 8;
constexpr Index bins_across = 4;

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using PixelFloats = hn::CappedTag<float, orientations>;
using PixelInts = hn::RebindToSigned<PixelFloats>;
constexpr Index lanes = hn::MaxLanes(Floats());
constexpr Index pixel_lanes = hn::MaxLanes(PixelFloats());

// With these, a filter of the largest bin size (a gain of 2^12) stays below 2^31.
constexpr float fixed_point_one = 1 << 18;
constexpr float largest_gradient = 1.5F;

Index padded(Index size) {
  return (size + lanes - 1) / lanes * lanes;
}

/// The gradient's angle in eighths of a turn, from 0 to 8, to within 0.1 degrees.
hn::Vec<Floats> angle_of(hn::Vec<Floats> dx, hn::Vec<Floats> dy) {
  const Floats d;
  const auto across = hn::Abs(dx);
  const auto down = hn::Abs(dy);
  const auto ratio = hn::Min(across, down) / hn::Max(hn::Max(across, down), hn::Set(d, FLT_MIN));
  const auto bulge = hn::MulAdd(ratio, hn::Set(d, 0.0844F), hn::Set(d, 0.3116F));
  auto angle = hn::MulAdd(hn::NegMulAdd(ratio, ratio, ratio), bulge, ratio);
  angle = hn::IfThenElse(down > across, hn::Set(d, 2) - angle, angle);
  angle = hn::IfThenElse(dx < hn::Zero(d), hn::Set(d, 4) - angle, angle);
  return hn::IfThenElse(dy < hn::Zero(d), hn::Set(d, 8) - angle, angle);
}

/// Each pixel's gradient, shared between its two nearest orientations. Rows are made when first
/// asked for, and rows outside the image repeat its edge.
class OrientationRows {
 public:
  OrientationRows(Matrix<const float> image, Index rows_kept)
      : image_(image),
        width_(padded(image.cols)),
        dx_({width_}, 0),
        dy_({width_}, 0),
        shares_({3, width_}),
        ring_({rows_kept, width_ * orientations}) {}

  const int* row(Index y) {
    y = std::clamp<Index>(y, 0, image_.rows - 1);
    for (; made_ <= y; ++made_) make(made_);
    return slot(y).data();
  }

 private:
  std::span<int> slot(Index y) { return ring_.matrix().row(y % ring_.matrix().rows); }

  void differentiate(Index y) {
    const Index last = image_.cols - 1;
    const float* middle = &image_(y, 0);
    const float* above = &image_(std::max<Index>(y - 1, 0), 0);
    const float* below = &image_(std::min(y + 1, image_.rows - 1), 0);
    const float scale = above == middle || below == middle ? 1 : 0.5F;
    float* HWY_RESTRICT dx = dx_.data();
    float* HWY_RESTRICT dy = dy_.data();
    for (Index x = 0; x <= last; ++x) dy[x] = scale * (below[x] - above[x]);
    for (Index x = 1; x < last; ++x) dx[x] = 0.5F * (middle[x + 1] - middle[x - 1]);
    dx[0] = middle[1] - middle[0];
    dx[last] = middle[last] - middle[last - 1];
  }

  void make(Index y) {
    const Floats d;
    const Ints di;
    differentiate(y);
    int* bins = &shares_.matrix()(0, 0);
    int* own_shares = &shares_.matrix()(1, 0);
    int* next_shares = &shares_.matrix()(2, 0);
    const Index width = width_;
    for (Index x = 0; x < width; x += lanes) {
      const auto dx = hn::Load(d, &dx_[x]);
      const auto dy = hn::Load(d, &dy_[x]);
      const auto length = hn::Sqrt(hn::MulAdd(dx, dx, dy * dy));
      const auto magnitude =
          hn::Min(length, hn::Set(d, largest_gradient)) * hn::Set(d, fixed_point_one);
      const auto angle = angle_of(dx, dy);
      const auto bin = hn::ConvertTo(di, angle);
      const auto next_share = magnitude * (angle - hn::ConvertTo(d, bin));
      hn::Store(bin, di, bins + x);
      hn::Store(hn::NearestInt(magnitude - next_share), di, own_shares + x);
      hn::Store(hn::NearestInt(next_share), di, next_shares + x);
    }
    int* out = slot(y).data();
    std::fill_n(out, width * orientations, 0);
    for (Index x = 0; x < width; ++x, out += orientations) {
      const unsigned bin = bins[x];
      out[bin % orientations] = own_shares[x];
      out[(bin + 1) % orientations] = next_shares[x];
    }
  }

  Matrix<const float> image_;
  Index width_;
  Index made_ = 0;
  Array<float> dx_;
  Array<float> dy_;
  Array<int> shares_;
  Array<int> ring_;
};

/// The orientation rows under a triangular filter of half-width `size` in both axes. A triangle's
/// second difference has only three taps, so T[i+1] - 2 T[i] + T[i-1] = g[i+size] - 2 g[i] +
/// g[i-size].
class BinnedRows {
 public:
  BinnedRows(Matrix<const float> image, Index size)
      : size_(size),
        width_(image.cols),
        length_(padded(image.cols) * orientations),
        shift_(std::bit_width(static_cast<unsigned>(size * size - 1))),
        y_(1 - size),
        input_(image, 2 * size + 1),
        slopes_({length_}, 0),
        sums_({length_}),
        line_({length_ + 4 * size * orientations}),
        ring_({3 * size + 1, length_}) {
    const int* first = input_.row(0);
    for (Index i = 0; i < length_; ++i) sums_[i] = first[i] * static_cast<int>(size * size);
  }

  /// What a gradient of 1 in every pixel would give.
  float unit() const {
    return fixed_point_one * static_cast<float>(size_ * size_ * size_ * size_) /
           static_cast<float>(1 << shift_);
  }

  /// Rows are made in ascending order, and the last 3 * size + 1 stay valid.
  void make(Index y) {
    for (; y_ < y; ++y_) step_down();
    filter_across(&ring_.matrix()(y % ring_.matrix().rows, 0));
  }
  const float* row(Index y) { return &ring_.matrix()(y % ring_.matrix().rows, 0); }

 private:
  void step_down() {
    const Ints d;
    const int* ahead = input_.row(y_ + size_);
    const int* here = input_.row(y_);
    const int* behind = input_.row(y_ - size_);
    int* slopes = slopes_.data();
    int* sums = sums_.data();
    for (Index i = 0, end = length_; i < end; i += lanes) {
      const auto middle = hn::Load(d, here + i);
      const auto slope = hn::Load(d, slopes + i) + (hn::Load(d, ahead + i) - middle) +
                         (hn::Load(d, behind + i) - middle);
      hn::Store(slope, d, slopes + i);
      hn::Store(hn::Load(d, sums + i) + slope, d, sums + i);
    }
  }

  void filter_across(float* out) {
    const Index reach = size_ * orientations;
    const Index end = width_ * orientations;
    int* line = line_.data() + 2 * reach;
    for (Index i = 0; i < end; i += lanes)
      hn::Store(hn::ShiftRightSame(hn::Load(Ints(), &sums_[i]), shift_), Ints(), line + i);

    const PixelInts d;
    for (Index part = 0; part < orientations; part += pixel_lanes) {
      const int* in = line + part;
      const auto first = hn::Load(d, in);
      const auto last = hn::Load(d, in + end - orientations);
      for (Index i = -2 * reach; i < 0; i += orientations) hn::Store(first, d, line + part + i);
      for (Index i = end; i < end + reach; i += orientations) hn::Store(last, d, line + part + i);
      auto slope = hn::Zero(d);
      auto sum = first * hn::Set(d, static_cast<int>(size_ * size_));
      for (Index i = -reach; i < end; i += orientations) {
        if (i >= 0) hn::Store(hn::ConvertTo(PixelFloats(), sum), PixelFloats(), out + part + i);
        const auto middle = hn::Load(d, in + i);
        slope += (hn::Load(d, in + i + reach) - middle) + (hn::Load(d, in + i - reach) - middle);
        sum += slope;
      }
    }
  }

  Index size_;
  Index width_;
  Index length_;
  int shift_;
  Index y_;
  OrientationRows input_;
  Array<int> slopes_;
  Array<int> sums_;
  Array<int> line_;
  Array<float> ring_;
};

/// A run of descriptors on their way from bins to bytes. Each step covers the whole run, so that
/// the processor has other work while one descriptor waits for its sums and square root.
class DescriptorRun {
 public:
  static constexpr Index most = 16;

  DescriptorRun(const SiftGrid& grid, float unit) : grid_(grid) {
    const auto side = static_cast<float>(3 * grid.bin_size + 1) / static_cast<float>(grid.bin_size);
    least_mass_ = grid.min_contrast * side * side;
    for (Index bin = 0; bin < std::ssize(weights_); ++bin) {
      weights_[bin] =
          grid.bin_weights[bin / bins_across] * grid.bin_weights[bin % bins_across] / unit;
    }
  }

  void describe(const std::array<const float*, bins_across>& rows, Index x, Index count,
                std::uint8_t* out) {
    for (Index i = 0; i < count; ++i) gather(rows, x + i * grid_.step, i);
    for (Index i = 0; i < count; ++i) clip(i);
    for (Index i = 0; i < count; ++i) write(i, out + i * sift_length);
  }

 private:
  void gather(const std::array<const float*, bins_across>& rows, Index x, Index index) {
    const PixelFloats d;
    std::array<hn::Vec<PixelFloats>, 2> masses{};
    std::array<hn::Vec<PixelFloats>, 2> squares{};
    float* out = &values_[index * sift_length];
    const Index spacing = grid_.bin_size * orientations;
    HWY_UNROLL(16)
    for (Index bin = 0; bin < bins_across * bins_across; ++bin) {
      const float* in = rows[bin / bins_across] + x * orientations + bin % bins_across * spacing;
      for (Index part = 0; part < orientations; part += pixel_lanes) {
        const auto value = hn::Load(d, in + part) * hn::Set(d, weights_[bin]);
        masses[bin % 2] += value;
        squares[bin % 2] = hn::MulAdd(value, value, squares[bin % 2]);
        hn::Store(value, d, out + bin * orientations + part);
      }
    }
    const bool flat = hn::GetLane(hn::SumOfLanes(d, masses[0] + masses[1])) < least_mass_;
    factors_[index] =
        flat ? 0 : 0.2F * std::sqrt(hn::GetLane(hn::SumOfLanes(d, squares[0] + squares[1])));
  }

  /// Lowe's limit of 0.2 on the unit vector. A limit of 0 clears a flat patch.
  void clip(Index index) {
    const Floats d;
    const auto limit = hn::Set(d, factors_[index]);
    auto squares = hn::Zero(d);
    for (float *value = &values_[index * sift_length], *end = value + sift_length; value < end;
         value += lanes) {
      const auto clipped = hn::Min(hn::Load(d, value), limit);
      squares = hn::MulAdd(clipped, clipped, squares);
      hn::Store(clipped, d, value);
    }
    factors_[index] = 512 / std::sqrt(hn::GetLane(hn::SumOfLanes(d, squares)) + FLT_MIN);
  }

  void write(Index index, std::uint8_t* out) {
    const Floats d;
    const hn::Rebind<std::uint8_t, Floats> bytes;
    const auto scale = hn::Set(d, factors_[index]);
    for (Index i = 0; i < sift_length; i += lanes) {
      hn::StoreU(hn::DemoteTo(
                     bytes, hn::NearestInt(hn::Load(d, &values_[index * sift_length + i]) * scale)),
                 bytes, out + i);
    }
  }

  HWY_ALIGN std::array<float, most * sift_length> values_{};
  std::array<float, most> factors_{};
  std::array<float, bins_across * bins_across> weights_{};
  const SiftGrid& grid_;
  float least_mass_;
};

void describe_sift_grid(Matrix<const float> image, const SiftGrid& grid, std::uint8_t* out) {
  BinnedRows binned(image, grid.bin_size);
  DescriptorRun run(grid, binned.unit());
  const Index span = (bins_across - 1) * grid.bin_size;
  const Index last_top = (grid.rows - 1) * grid.step;
  const auto is_top = [&](Index y) { return y >= 0 && y <= last_top && y % grid.step == 0; };
  for (Index y = 0; y <= last_top + span; ++y) {
    bool sampled = false;
    for (Index bin = 0; bin < bins_across; ++bin) sampled |= is_top(y - bin * grid.bin_size);
    if (sampled) binned.make(grid.offset + y);
    if (!is_top(y - span)) continue;
    std::array<const float*, bins_across> rows{};
    for (Index bin = 0; bin < bins_across; ++bin)
      rows[bin] = binned.row(grid.offset + y - span + bin * grid.bin_size);
    for (Index col = 0; col < grid.cols; col += DescriptorRun::most) {
      const Index count = std::min(DescriptorRun::most, grid.cols - col);
      run.describe(rows, grid.offset + col * grid.step, count, out);
      out += count * sift_length;
    }
  }
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(describe_sift_grid);

void describe_sift_grid(Matrix<const float> image, const SiftGrid& grid,
                        std::uint8_t* descriptors) {
  HWY_DYNAMIC_DISPATCH(describe_sift_grid)(image, grid, descriptors);
}

}  // namespace fovea
#endif
