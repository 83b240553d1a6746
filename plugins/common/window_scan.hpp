#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "common/cell_scan.hpp"
#include "fovea/features.hpp"

namespace fovea {

struct WindowShape {
  Index rows = 0;
  Index cols = 0;
};

/// Every place of a window in a pyramid. Boxes are in the frame of the first level.
class WindowPlaces {
 public:
  /// The places of one shape in one level, as a grid. Each has a key, unique for that shape.
  struct Places {
    Index first_key = 0;
    Index rows = 0;
    Index cols = 0;
    std::size_t level = 0;
    CellWindow first;
    Box first_box;
    float step_x = 0;
    float step_y = 0;

    Box box(Index y, Index x) const {
      const float right = static_cast<float>(x) * step_x;
      const float down = static_cast<float>(y) * step_y;
      return {first_box.x1 + right, first_box.y1 + down, first_box.x2 + right, first_box.y2 + down};
    }
  };

  /// A window may stick out of the image by the share `overhang` of its size.
  WindowPlaces(const Maps& pyramid, double overhang);

  const Frame& frame() const { return levels_.front().frame; }
  Index margin(Index side) const { return std::lround(overhang_ * static_cast<double>(side)); }
  std::vector<Places> places(const WindowShape& shape) const;
  /// The level and the window of a key.
  static std::pair<std::size_t, CellWindow> locate(const std::vector<Places>& all, Index key);
  static Box box_of(const std::vector<Places>& all, Index key);

  /// Calls `visit(key, box)` for each place whose key passes `wanted`.
  template <class Wanted, class Visit>
  static void for_each(const std::vector<Places>& all, const Wanted& wanted, const Visit& visit) {
    for (const Places& places : all) {
      for (Index y = 0, key = places.first_key; y < places.rows; ++y) {
        for (Index x = 0; x < places.cols; ++x, ++key) {
          if (wanted(key)) visit(key, places.box(y, x));
        }
      }
    }
  }

 private:
  double overhang_;
  std::vector<Maps::Level> levels_;
};

/// The same in a pyramid of float cells, with the scores of linear filters.
class WindowScan : public WindowPlaces {
 public:
  /// No window is longer than `longest_side`.
  WindowScan(const Maps& pyramid, double overhang, Index longest_side);

  /// By key.
  std::vector<float> scores(const std::vector<Places>& all, const CellGrid& filter,
                            float bias) const;
  void copy(const std::vector<Places>& all, Index key, float* out) const;

 private:
  std::vector<CellGrid> grids_;
};

struct ShapeOptions {
  Index most_shapes = 1;
  double most_cells = 0;
  double least_cells = 16;
  double aspect_range = 2;  ///< one shape covers aspect ratios within this factor of each other
};

/// Window shapes for boxes of these sizes, in cells of the finest level: as many as their aspect
/// ratios call for, each small enough to find the smaller boxes.
std::vector<WindowShape> choose_shapes(std::vector<Point> sizes, const ShapeOptions& options);

/// The area of the smallest object that is worth looking for, given boxes of these sizes.
double smallest_area(std::span<const Point> sizes);

}  // namespace fovea
