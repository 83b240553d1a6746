#include "common/products.hpp"

#define HWY_TARGET_INCLUDE "common/products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cstddef>
#include <iterator>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Floats = hn::ScalableTag<float>;
constexpr Index lanes = hn::MaxLanes(Floats());

// A tile's sums fill the registers, a panel of `b` fits the second-level cache, and a tile's rows
// of `a` the first.
constexpr int tile_rows = lanes == 16 ? 6 : 3;
constexpr int tile_cols = lanes == 16 ? 4 : 3;
constexpr Index panel_cols = 72;
constexpr Index panel_depth = 1024;

template <Term term, class V>
V add_term(V a, V b, V sum) {
  if constexpr (term == Term::product) return hn::MulAdd(a, b, sum);
  if constexpr (term == Term::absolute_difference) return hn::AbsDiff(a, b) + sum;
  if constexpr (term == Term::minimum) return hn::Min(a, b) + sum;
  const V difference = a - b;
  if constexpr (term == Term::squared_difference) return hn::MulAdd(difference, difference, sum);
  return hn::MulAdd(difference, difference / hn::Max(a + b, hn::Set(Floats(), FLT_MIN)), sum);
}

/// Rows of one matrix, copied so that they are aligned, end in zeros and fill whole tiles.
class Panel {
 public:
  explicit Panel(Index most_rows) : memory_({most_rows * panel_depth}) {}

  /// Interleaves the vectors of each `tile` rows, in the order in which the kernel reads them.
  void pack(Matrix<const float> rows, Index first_col, Index depth, Index tile) {
    const Floats d;
    const Index whole = depth / lanes * lanes;
    padded_depth_ = (depth + lanes - 1) / lanes * lanes;
    for (Index row = 0; row < (rows.rows + tile - 1) / tile * tile; ++row) {
      const float* in = &rows(std::min(row, rows.rows - 1), first_col);
      float* out = at(row - row % tile) + row % tile * lanes;
      for (Index k = 0; k < whole; k += lanes) hn::Store(hn::LoadU(d, in + k), d, out + k * tile);
      if (whole == depth) continue;
      hn::Store(hn::Zero(d), d, out + whole * tile);
      std::copy(in + whole, in + depth, out + whole * tile);
    }
  }

  float* at(Index first_row_of_tile) { return memory_.data() + first_row_of_tile * padded_depth_; }
  Index padded_depth() const { return padded_depth_; }

 private:
  Array<float> memory_;
  Index padded_depth_ = 0;
};

template <Term term>
void add_tile(const float* a, const float* b, Index depth, Matrix<float> out, Index first_col) {
  const Floats d;
  std::array<std::array<hn::Vec<Floats>, tile_cols>, tile_rows> sums{};
  for (Index k = 0; k < depth; k += lanes, a += tile_rows * lanes, b += tile_cols * lanes) {
    HWY_UNROLL(6)
    for (int i = 0; i < tile_rows; ++i) {
      const auto left = hn::Load(d, a + i * lanes);
      HWY_UNROLL(4)
      for (int j = 0; j < tile_cols; ++j)
        sums[i][j] = add_term<term>(left, hn::Load(d, b + j * lanes), sums[i][j]);
    }
  }
  HWY_UNROLL(6)
  for (int i = 0; i < tile_rows; ++i) {
    HWY_UNROLL(4)
    for (int j = 0; j < tile_cols; ++j) {
      if (i < out.rows && first_col + j < out.cols)
        out(i, first_col + j) += hn::GetLane(hn::SumOfLanes(d, sums[i][j]));
    }
  }
}

template <Term term>
void sum_pairs(Matrix<const float> a, Matrix<const float> b, Matrix<float> out) {
  std::fill_n(out.data, out.rows * out.cols, 0.0F);
  Panel left(a.rows + tile_rows);
  Panel right(panel_cols);
  for (Index k = 0; k < a.cols; k += panel_depth) {
    const Index depth = std::min(panel_depth, a.cols - k);
    left.pack(a, k, depth, tile_rows);
    for (Index panel = 0; panel < b.rows; panel += panel_cols) {
      const Matrix<const float> columns = b.slice(panel, panel_cols);
      right.pack(columns, k, depth, tile_cols);
      for (Index i = 0; i < a.rows; i += tile_rows) {
        for (Index j = 0; j < columns.rows; j += tile_cols) {
          add_tile<term>(left.at(i), right.at(j), left.padded_depth(), out.slice(i, tile_rows),
                         panel + j);
        }
      }
    }
  }
}

void pair_sums(Term term, Matrix<const float> a, Matrix<const float> b, Matrix<float> out) {
  constexpr std::array by_term{sum_pairs<Term::product>, sum_pairs<Term::absolute_difference>,
                               sum_pairs<Term::squared_difference>, sum_pairs<Term::minimum>,
                               sum_pairs<Term::chi_squared>};
  by_term.at(static_cast<std::size_t>(term))(a, b, out);
}

template <Term term>
float sum_pair(const float* a, const float* b, Index size) {
  const Floats d;
  std::array sums{hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  Index k = 0;
  while (k + 4 * lanes <= size) {
    for (auto& sum : sums) {
      sum = add_term<term>(hn::LoadU(d, a + k), hn::LoadU(d, b + k), sum);
      k += lanes;
    }
  }
  for (; k + lanes <= size; k += lanes)
    sums[0] = add_term<term>(hn::LoadU(d, a + k), hn::LoadU(d, b + k), sums[0]);
  float total = hn::GetLane(hn::SumOfLanes(d, (sums[0] + sums[1]) + (sums[2] + sums[3])));
  for (; k < size; ++k)
    total += term == Term::product ? a[k] * b[k] : (a[k] - b[k]) * (a[k] - b[k]);
  return total;
}

float dot(const float* a, const float* b, Index size) {
  return sum_pair<Term::product>(a, b, size);
}

float squared_distance(const float* a, const float* b, Index size) {
  return sum_pair<Term::squared_difference>(a, b, size);
}

float weighted_squared_distance(const float* a, const float* b, const float* weights, Index size) {
  const Floats d;
  auto sum = hn::Zero(d);
  Index k = 0;
  for (; k + lanes <= size; k += lanes) {
    const auto difference = hn::LoadU(d, a + k) - hn::LoadU(d, b + k);
    sum = hn::MulAdd(difference * difference, hn::LoadU(d, weights + k), sum);
  }
  float total = hn::GetLane(hn::SumOfLanes(d, sum));
  for (; k < size; ++k) total += (a[k] - b[k]) * (a[k] - b[k]) * weights[k];
  return total;
}

void add_scaled(float scale, const float* x, float* sum, Index size) {
  const Floats d;
  Index k = 0;
  for (; k + lanes <= size; k += lanes) {
    hn::StoreU(hn::MulAdd(hn::Set(d, scale), hn::LoadU(d, x + k), hn::LoadU(d, sum + k)), d,
               sum + k);
  }
  for (; k < size; ++k) sum[k] += scale * x[k];
}

void centre_and_scale(const float* x, const float* centre, float scale, float* out, Index size) {
  for (Index k = 0; k < size; ++k) out[k] = scale * (x[k] - centre[k]);
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(pair_sums);
HWY_EXPORT(dot);
HWY_EXPORT(squared_distance);
HWY_EXPORT(weighted_squared_distance);
HWY_EXPORT(add_scaled);
HWY_EXPORT(centre_and_scale);

void centre_and_scale(std::span<const float> x, std::span<const float> centre, float scale,
                      std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(centre_and_scale)(x.data(), centre.data(), scale, out.data(), std::ssize(x));
}

void pair_sums(Term term, Matrix<const float> a, Matrix<const float> b, Matrix<float> out) {
  HWY_DYNAMIC_DISPATCH(pair_sums)(term, a, b, out);
}

float squared_distance(std::span<const float> a, std::span<const float> b) {
  return HWY_DYNAMIC_DISPATCH(squared_distance)(a.data(), b.data(), std::ssize(a));
}

float weighted_squared_distance(std::span<const float> a, std::span<const float> b,
                                std::span<const float> weights) {
  return HWY_DYNAMIC_DISPATCH(weighted_squared_distance)(a.data(), b.data(), weights.data(),
                                                         std::ssize(a));
}

float dot(std::span<const float> a, std::span<const float> b) {
  return HWY_DYNAMIC_DISPATCH(dot)(a.data(), b.data(), std::ssize(a));
}

void add_scaled(float scale, std::span<const float> x, std::span<float> sum) {
  HWY_DYNAMIC_DISPATCH(add_scaled)(scale, x.data(), sum.data(), std::ssize(x));
}

}  // namespace fovea
#endif
