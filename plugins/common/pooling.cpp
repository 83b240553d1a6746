#include "common/pooling.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "common/products.hpp"

namespace fovea {
namespace {

/// One bin along one axis, in cells.
struct Range {
  Range(float start, float end, int index, int parts, Index size) {
    constexpr float least = 1.0F / 64;
    const auto edge = [&](int i) {
      return start + (end - start) * static_cast<float>(i) / static_cast<float>(parts);
    };
    low = std::clamp(edge(index), 0.0F, static_cast<float>(size) - least);
    high = std::clamp(edge(index + 1), low + least / 2, static_cast<float>(size));
  }

  float share_of(Index cell) const {
    return (std::min(high, static_cast<float>(cell + 1)) -
            std::max(low, static_cast<float>(cell))) /
           (high - low);
  }
  std::pair<Index, Index> rounded(Index size) const {
    const Index first = std::min<Index>(std::lround(low), size - 1);
    return {first, std::max<Index>(std::lround(high), first + 1)};
  }

  float low;
  float high;
};

template <class PoolBin>
void for_each_bin(const Tensor& cells, const Box& box, int grid, std::span<float> out,
                  const PoolBin& pool_bin) {
  const Shape& shape = cells.shape();
  const Matrix<const float> flat{cells.values<float>().data(), shape[0] * shape[1], shape[2]};
  const auto cell = [&](Index y, Index x) { return flat.row(y * shape[1] + x); };
  for (int bin = 0; bin < grid * grid && flat.rows > 0; ++bin) {
    pool_bin(Range(box.y1, box.y2, bin / grid, grid, shape[0]),
             Range(box.x1, box.x2, bin % grid, grid, shape[1]), cell,
             out.subspan(bin * flat.cols, flat.cols));
  }
}

}  // namespace

void pool_means(const Tensor& cells, const Box& box, int grid, std::span<float> out) {
  for_each_bin(
      cells, box, grid, out,
      [](const Range& rows, const Range& columns, const auto& cell, std::span<float> pooled) {
        for (auto y = static_cast<Index>(rows.low); static_cast<float>(y) < rows.high; ++y) {
          for (auto x = static_cast<Index>(columns.low); static_cast<float>(x) < columns.high; ++x)
            add_scaled(rows.share_of(y) * columns.share_of(x), cell(y, x), pooled);
        }
      });
}

void pool_whole(const Tensor& batch, Index index, int grid, std::span<float> out) {
  const Shape& shape = batch.shape();
  pool_means(batch.slice(index, 1).reshaped({shape[1], shape[2], shape[3]}),
             {0, 0, static_cast<float>(shape[2]), static_cast<float>(shape[1])}, grid, out);
}

void pool_maxima(const Tensor& cells, const Box& box, int grid, std::span<float> out) {
  for_each_bin(
      cells, box, grid, out,
      [&](const Range& rows, const Range& columns, const auto& cell, std::span<float> pooled) {
        const auto [top, bottom] = rows.rounded(cells.shape()[0]);
        const auto [left, right] = columns.rounded(cells.shape()[1]);
        std::fill(pooled.begin(), pooled.end(), -INFINITY);
        for (Index y = top; y < bottom; ++y) {
          for (Index x = left; x < right; ++x)
            std::transform(pooled.begin(), pooled.end(), cell(y, x).begin(), pooled.begin(),
                           [](float a, float b) { return std::max(a, b); });
        }
      });
}

}  // namespace fovea
