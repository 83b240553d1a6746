#include "common/cell_scan.hpp"

#define HWY_TARGET_INCLUDE "common/cell_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <span>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

/// Neighbouring windows that share each load of the filter.
constexpr int windows_at_once = 8;

void correlate(const float* first, Index row_stride, Index cell_stride, Matrix<const float> filter,
               Matrix<float> out) {
  const hn::CappedTag<float, 16> d;
  for (Index y = 0; y < out.rows; ++y) {
    for (Index x = 0; x < out.cols; x += windows_at_once) {
      std::array<hn::Vec<decltype(d)>, windows_at_once> sums{};
      for (Index row = 0; row < filter.rows; ++row) {
        const float* cells = first + (y + row) * row_stride + x * cell_stride;
        const float* weights = &filter(row, 0);
        for (const float* end = weights + filter.cols; weights < end;
             weights += hn::Lanes(d), cells += hn::Lanes(d)) {
          const auto weight = hn::Load(d, weights);
          HWY_UNROLL(8)
          for (int i = 0; i < windows_at_once; ++i)
            sums[i] = hn::MulAdd(weight, hn::Load(d, cells + i * cell_stride), sums[i]);
        }
      }
      HWY_UNROLL(8)
      for (int i = 0; i < windows_at_once; ++i) {
        if (x + i < out.cols) out(y, x + i) = hn::GetLane(hn::SumOfLanes(d, sums[i]));
      }
    }
  }
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(correlate);

CellGrid::CellGrid(const Tensor& cells, Index border)
    : rows_(cells.shape()[0]),
      cols_(cells.shape()[1]),
      channels_(cells.shape()[2]),
      border_(border),
      cell_stride_((channels_ + 15) / 16 * 16),
      row_stride_((cols_ + 2 * border) * cell_stride_) {
  // The kernel reads a few cells past the last window.
  Array<float> data(
      {(rows_ + 2 * border) * row_stride_ + HWY_NAMESPACE::windows_at_once * cell_stride_}, 0);
  const float* in = cells.values<float>().data();
  for (Index y = 0; y < rows_; ++y) {
    for (Index x = 0; x < cols_; ++x, in += channels_)
      std::copy_n(in, channels_, &data[(y + border) * row_stride_ + (x + border) * cell_stride_]);
  }
  data_ = std::move(data).freeze();
}

void CellGrid::correlate(const CellGrid& filter, Index y, Index x, Matrix<float> out) const {
  if (filter.channels_ != channels_)
    throw Error("the cells have ", channels_, " channels, and the model was fitted on ",
                filter.channels_);
  HWY_DYNAMIC_DISPATCH(correlate)
  (at(y, x), row_stride_, cell_stride_, {filter.at(0, 0), filter.rows_, filter.row_stride_}, out);
}

void CellGrid::copy(const CellWindow& window, float* out) const {
  for (Index y = 0; y < window.rows; ++y) {
    for (Index x = 0; x < window.cols; ++x)
      out = std::copy_n(at(window.y + y, window.x + x), channels_, out);
  }
}

FilterBank::FilterBank(std::span<const CellGrid> filters, Index count)
    : row_length_(filters.front().row_stride_) {
  for (Index y = 0; y < filters.front().rows(); ++y) {
    Array<float> row({count, row_length_}, 0);
    for (Index f = 0; f < std::ssize(filters); ++f)
      std::copy_n(filters[f].at(y, 0), row_length_, &row[f * row_length_]);
    rows_.emplace_back(row.matrix());
  }
}

void FilterBank::add_correlations(const CellGrid& grid, Index y, Index x, Matrix<float> out) const {
  for (const PackedRows& row : rows_) {
    Strided windows(Matrix<const float>{grid.at(y++, x), out.rows, row_length_});
    windows.row_step = grid.cell_stride_;
    row.add_products(windows, out);
  }
}

}  // namespace fovea
#endif
