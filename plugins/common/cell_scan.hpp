#pragma once

#include <vector>

#include "common/packed_rows.hpp"

namespace fovea {

/// A window of cells: its top left one, which may lie outside the grid, and its size.
struct CellWindow {
  Index y = 0;
  Index x = 0;
  Index rows = 0;
  Index cols = 0;
};

/// An f32 grid of rows x columns x channels, laid out for scanning: each cell fills whole SIMD
/// vectors, and a border of zeros surrounds the grid. Filters use the same layout, with no border.
class CellGrid {
 public:
  CellGrid(const Tensor& cells, Index border);

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }

  /// out(i, j) is the dot product of the filter with the window at (y + i, x + j).
  void correlate(const CellGrid& filter, Index y, Index x, Matrix<float> out) const;

  /// Without the padding: rows x cols x channels values.
  void copy(const CellWindow& window, float* out) const;

 private:
  friend class FilterBank;

  const float* at(Index y, Index x) const {
    return data_.values<float>().data() + (y + border_) * row_stride_ +
           (x + border_) * cell_stride_;
  }

  Index rows_;
  Index cols_;
  Index channels_;
  Index border_;
  Index cell_stride_;
  Index row_stride_;
  Tensor data_;
};

/// Filters of one shape that are correlated together, as matrix products. With dozens of filters
/// that is about twice as fast as one at a time.
class FilterBank {
 public:
  FilterBank() = default;
  /// Filters of zeros follow the given ones, up to `count`.
  FilterBank(std::span<const CellGrid> filters, Index count);

  /// out(j, f) grows by the dot product of filter f with the window at (y, x + j).
  void add_correlations(const CellGrid& grid, Index y, Index x, Matrix<float> out) const;

 private:
  std::vector<PackedRows> rows_;  ///< each holds one row of every filter
  Index row_length_ = 0;
};

}  // namespace fovea
