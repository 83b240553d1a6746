#include "common/packed_rows.hpp"

#define HWY_TARGET_INCLUDE "common/packed_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "common/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace {

// A block of `a` and a panel of the packed rows fit the second-level cache together.
constexpr Index block_rows = 128;
constexpr Index block_depth = 1024;

/// So few rows would leave most lanes empty. They are kept as they are, and lanes run along them.
constexpr Index few_rows = lanes / 4;

struct SquaredDifference : FloatArithmetic {
  template <class V>
  static V multiply_add(V point, V centres, V sum) {
    return hn::MulAdd(point - centres, point - centres, sum);
  }
};

/// The last panel is only as wide as it has to be.
Index panel_width(Index rows_left) {
  return std::min(tile_centres, (rows_left + lanes - 1) / lanes * lanes);
}

Tensor pack_rows(Strided rows) {
  if (rows.rows <= few_rows) return plain_copy(rows).freeze();
  Array<float> packed({(rows.rows + lanes - 1) / lanes * lanes, rows.cols});
  float* out = packed.data();
  for (Index first = 0; first < rows.rows; first += tile_centres) {
    const Index width = panel_width(rows.rows - first);
    const Index count = std::min(width, rows.rows - first);
    for (Index k = 0; k < rows.cols; ++k, out += width) {
      const float* in = rows.at(first, k);
      hn::Store(hn::Zero(hn::ScalableTag<float>()), hn::ScalableTag<float>(), out + width - lanes);
      for (Index i = 0; i < count; ++i) out[i] = in[i * rows.row_step];
    }
  }
  return std::move(packed).freeze();
}

template <class Arithmetic, int vectors>
void add_panel(Strided a, const float* panel, Matrix<float> out, Index first_col) {
  const hn::ScalableTag<float> d;
  for (Index first = 0; first < a.rows; first += tile_points) {
    const Index count = std::min<Index>(tile_points, a.rows - first);
    const auto sums = multiply_tile<Arithmetic, vectors>(a.at(first, 0), a.row_step, a.col_step,
                                                         count, panel, a.cols);
    HWY_UNROLL(8)
    for (int p = 0; p < tile_points; ++p) {
      HWY_UNROLL(3)
      for (int v = 0; v < vectors; ++v) {
        if (p >= count) continue;
        float* target = &out(first + p, first_col + v * lanes);
        const Index left = out.cols - first_col - v * lanes;
        if (left >= lanes) {
          hn::StoreU(hn::LoadU(d, target) + sums[p][v], d, target);
          continue;
        }
        std::array<float, lanes> part;
        hn::StoreU(sums[p][v], d, part.data());
        for (Index i = 0; i < left; ++i) target[i] += part[i];
      }
    }
  }
}

/// For rows of `a` whose elements lie side by side.
template <class Arithmetic>
void add_along_rows(Strided a, const float* row, Matrix<float> out, Index col) {
  const hn::ScalableTag<float> d;
  const hn::CappedTag<float, 1> one;
  for (Index i = 0; i < a.rows; ++i) {
    const float* own = a.at(i, 0);
    std::array sums{hn::Zero(d), hn::Zero(d)};
    Index k = 0;
    while (k + 2 * lanes <= a.cols) {
      for (auto& sum : sums) {
        sum = Arithmetic::multiply_add(hn::LoadU(d, own + k), hn::LoadU(d, row + k), sum);
        k += lanes;
      }
    }
    auto total = hn::Set(one, hn::GetLane(hn::SumOfLanes(d, sums[0] + sums[1])));
    for (; k < a.cols; ++k)
      total = Arithmetic::multiply_add(hn::Set(one, own[k]), hn::Set(one, row[k]), total);
    out(i, col) += hn::GetLane(total);
  }
}

/// For a transposed `a`, from row `first` and for as long as `vectors` vectors of rows are left.
template <class Arithmetic, int vectors, class Tag>
Index add_down_columns(Tag d, Strided a, Index first, const float* row, Matrix<float> out,
                       Index col) {
  constexpr Index width = hn::MaxLanes(Tag());
  for (; first + vectors * width <= a.rows; first += vectors * width) {
    std::array<hn::Vec<Tag>, vectors> sums{};
    for (Index k = 0; k < a.cols; ++k) {
      for (int v = 0; v < vectors; ++v)
        sums[v] = Arithmetic::multiply_add(hn::LoadU(d, a.at(first, k) + v * width),
                                           hn::Set(d, row[k]), sums[v]);
    }
    std::array<float, vectors * width> all{};
    for (int v = 0; v < vectors; ++v) hn::StoreU(sums[v], d, &all[v * width]);
    for (Index i = 0; i < vectors * width; ++i) out(first + i, col) += all[i];
  }
  return first;
}

template <class Arithmetic>
void add_few(Strided a, const float* rows, Matrix<float> out) {
  for (Index col = 0; col < out.cols; ++col, rows += a.cols) {
    if (a.col_step == 1) {
      add_along_rows<Arithmetic>(a, rows, out, col);
    } else {
      const Index done =
          add_down_columns<Arithmetic, 4>(hn::ScalableTag<float>(), a, 0, rows, out, col);
      add_down_columns<Arithmetic, 1>(hn::CappedTag<float, 1>(), a, done, rows, out, col);
    }
  }
}

template <class Arithmetic>
void add_sums(Strided a, const float* packed, Matrix<float> out) {
  if (out.cols <= few_rows) return add_few<Arithmetic>(a, packed, out);
  constexpr std::array by_vectors{add_panel<Arithmetic, 1>, add_panel<Arithmetic, 2>,
                                  add_panel<Arithmetic, tile_vectors>};
  for (Index row = 0; row < a.rows; row += block_rows) {
    for (Index k = 0; k < a.cols; k += block_depth) {
      const Strided block = transposed(transposed(a.slice(row, block_rows)).slice(k, block_depth));
      for (Index col = 0; col < out.cols; col += tile_centres) {
        const Index width = panel_width(out.cols - col);
        by_vectors[width / lanes - 1](block, packed + col * a.cols + k * width,
                                      out.slice(row, block_rows), col);
      }
    }
  }
}

void add_packed_products(Strided a, const float* packed, Matrix<float> out) {
  add_sums<FloatArithmetic>(a, packed, out);
}

void add_packed_distances(Strided a, const float* packed, Matrix<float> out) {
  add_sums<SquaredDifference>(a, packed, out);
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(pack_rows);
HWY_EXPORT(add_packed_products);
HWY_EXPORT(add_packed_distances);

Array<float> plain_copy(Strided rows) {
  Array<float> copy({rows.rows, rows.cols});
  float* out = copy.data();
  for (Index i = 0; i < rows.rows; ++i) {
    if (rows.col_step == 1) out = std::copy_n(rows.at(i, 0), rows.cols, out);
    for (Index k = 0; k < rows.cols && rows.col_step != 1; ++k) *out++ = *rows.at(i, k);
  }
  return copy;
}

Array<float> product(Strided a, Strided b, const Context& context) {
  Array<float> out({a.rows, b.rows});
  const PackedRows packed(b);
  context.parallel_chunks(a.rows, 32, [&](Index first, Index count) {
    packed.products(a.slice(first, count), out.matrix().slice(first, count));
  });
  return out;
}

PackedRows::PackedRows(Strided rows) : packed_(HWY_DYNAMIC_DISPATCH(pack_rows)(rows)) {}

const float* PackedRows::values_for(Strided a) const {
  if (a.cols != packed_.cols())
    throw Error("it got ", a.cols, " values in a row, and was fitted on ", packed_.cols());
  return packed_.values<float>().data();
}

void PackedRows::add_products(Strided a, Matrix<float> out) const {
  if (a.rows > 0) HWY_DYNAMIC_DISPATCH(add_packed_products)(a, values_for(a), out);
}

void PackedRows::squared_distances(Strided a, Matrix<float> out) const {
  std::fill_n(out.data, out.rows * out.cols, 0.0F);
  if (a.rows > 0) HWY_DYNAMIC_DISPATCH(add_packed_distances)(a, values_for(a), out);
}

void PackedRows::products(Strided a, Matrix<float> out, std::span<const float> offsets) const {
  if (offsets.empty()) std::fill_n(out.data, out.rows * out.cols, 0.0F);
  for (Index row = 0; row < out.rows && !offsets.empty(); ++row)
    std::copy(offsets.begin(), offsets.end(), out.row(row).begin());
  add_products(a, out);
}

}  // namespace fovea
#endif
