#include "common/window_scan.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

namespace fovea {
namespace {

constexpr Index least_boxes_per_shape = 30;
/// Objects somewhat smaller than any in training are still found.
constexpr double smallest_scale = 0.8;

const WindowPlaces::Places& holding(const std::vector<WindowPlaces::Places>& all, Index key) {
  return *std::find_if(all.rbegin(), all.rend(),
                       [&](const auto& each) { return each.first_key <= key; });
}

double quantile(std::vector<double> values, double share) {
  const auto chosen = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

WindowShape shape_for(std::span<const Point> sizes, const ShapeOptions& options) {
  const double area =
      std::min(std::max(smallest_area(sizes), options.least_cells), options.most_cells);
  const Point& median = sizes[sizes.size() / 2];
  const double aspect = std::clamp(median.x / median.y, 4 / area, area / 4);
  // The short side is rounded first, and the long one then keeps the ratio.
  const double stretch = std::max(aspect, 1 / aspect);
  const Index shorter = std::max(2L, std::lround(std::sqrt(area / stretch)));
  const Index longer = std::lround(static_cast<double>(shorter) * stretch);
  return aspect > 1 ? WindowShape{shorter, longer} : WindowShape{longer, shorter};
}

}  // namespace

WindowPlaces::WindowPlaces(const Maps& pyramid, double overhang)
    : overhang_(overhang), levels_(pyramid.levels) {
  if (levels_.empty()) throw Error("the pyramid has no level");
}

std::vector<WindowPlaces::Places> WindowPlaces::places(const WindowShape& shape) const {
  const CellWindow first{-margin(shape.rows), -margin(shape.cols), shape.rows, shape.cols};
  std::vector<Places> all;
  Index key = 0;
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    const Shape& extent = levels_[level].cells.shape();
    const Index rows = extent[0] - 2 * first.y - shape.rows + 1;
    const Index cols = extent[1] - 2 * first.x - shape.cols + 1;
    if (rows <= 0 || cols <= 0 || extent.size() == 0) continue;
    const auto in_frame = [&](Index x, Index y) {
      return frame().from_original(
          levels_[level].frame.to_original({static_cast<double>(x), static_cast<double>(y)}));
    };
    const Point low = in_frame(first.x, first.y);
    const Point high = in_frame(first.x + shape.cols, first.y + shape.rows);
    const Box box{static_cast<float>(low.x), static_cast<float>(low.y), static_cast<float>(high.x),
                  static_cast<float>(high.y)};
    all.push_back({key, rows, cols, level, first, box, box.width() / static_cast<float>(shape.cols),
                   box.height() / static_cast<float>(shape.rows)});
    key += rows * cols;
  }
  return all;
}

std::pair<std::size_t, CellWindow> WindowPlaces::locate(const std::vector<Places>& all, Index key) {
  const Places& places = holding(all, key);
  CellWindow window = places.first;
  window.y += (key - places.first_key) / places.cols;
  window.x += (key - places.first_key) % places.cols;
  return {places.level, window};
}

Box WindowPlaces::box_of(const std::vector<Places>& all, Index key) {
  const Places& places = holding(all, key);
  return places.box((key - places.first_key) / places.cols, (key - places.first_key) % places.cols);
}

WindowScan::WindowScan(const Maps& pyramid, double overhang, Index longest_side)
    : WindowPlaces(pyramid, overhang) {
  for (const Maps::Level& level : pyramid.levels)
    grids_.emplace_back(level.cells, margin(longest_side));
}

std::vector<float> WindowScan::scores(const std::vector<Places>& all, const CellGrid& filter,
                                      float bias) const {
  std::vector<float> scores(all.empty() ? 0
                                        : all.back().first_key + all.back().rows * all.back().cols);
  for (const Places& places : all) {
    grids_[places.level].correlate(filter, places.first.y, places.first.x,
                                   {&scores[places.first_key], places.rows, places.cols});
  }
  for (float& score : scores) score += bias;
  return scores;
}

void WindowScan::copy(const std::vector<Places>& all, Index key, float* out) const {
  const auto [level, window] = locate(all, key);
  grids_[level].copy(window, out);
}

double smallest_area(std::span<const Point> sizes) {
  std::vector<double> areas;
  for (const Point& size : sizes) areas.push_back(size.x * size.y);
  return quantile(areas, 0.1) * smallest_scale * smallest_scale;
}

std::vector<WindowShape> choose_shapes(std::vector<Point> sizes, const ShapeOptions& options) {
  if (sizes.empty()) return {};
  const auto aspect = [](const Point& size) { return size.x / size.y; };
  std::stable_sort(sizes.begin(), sizes.end(),
                   [&](const Point& a, const Point& b) { return aspect(a) < aspect(b); });
  const Index total = std::ssize(sizes);
  const double spread = aspect(sizes[total - 1 - total / 10]) / aspect(sizes[total / 10]);
  const auto needed =
      static_cast<Index>(std::ceil(std::log(spread) / std::log(options.aspect_range)));
  const Index count =
      std::max<Index>(1, std::min({needed, options.most_shapes, total / least_boxes_per_shape}));
  std::vector<WindowShape> shapes;
  shapes.reserve(count);
  for (Index i = 0; i < count; ++i) {
    shapes.push_back(shape_for(
        {sizes.begin() + i * total / count, sizes.begin() + (i + 1) * total / count}, options));
  }
  return shapes;
}

}  // namespace fovea
