#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "common/window_examples.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr double most_windows = 1e6;

/// Windows of one size, `stride` of their sides apart, centred in the frame as a whole.
void add_windows(const Frame& frame, double width, double height, double stride,
                 std::vector<Box>& windows) {
  if (width > frame.width || height > frame.height) return;
  const double cols = std::floor((frame.width - width) / (stride * width)) + 1;
  const double rows = std::floor((frame.height - height) / (stride * height)) + 1;
  if (static_cast<double>(windows.size()) + rows * cols > most_windows) {
    throw Error(
        "the grid has over a million windows; shrink the image, or raise 'sizes' or 'stride'");
  }
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < cols; ++col) {
      const double x = (frame.width - width) / 2 + (col - (cols - 1) / 2) * stride * width;
      const double y = (frame.height - height) / 2 + (row - (rows - 1) / 2) * stride * height;
      windows.push_back({static_cast<float>(x), static_cast<float>(y),
                         static_cast<float>(x + width), static_cast<float>(y + height)});
    }
  }
}

struct Grid : Transform {
  static constexpr About about{"proposals.grid",
                               "A dense grid of windows, at several sizes and shapes."};

  Input<Image> image{this, "image", "Only its size is used."};
  Output<Boxes> boxes{this, "boxes", "All within the image, with no class or score."};
  Param<std::vector<int>> sizes{this,
                                "sizes",
                                {64, 96, 144, 216, 324},
                                "The side of a square of the window's area, in pixels.",
                                {.min = 1}};
  Param<std::vector<double>> aspects{
      this, "aspects", {0.5, 1, 2}, "Width over height.", {0.01, 100}};
  Param<double> stride{
      this, "stride", 0.25, "The step, as a share of the window's side.", {0.01, 10}};

  void process(Item& item) const override {
    const Frame frame = item[image].frame;
    std::vector<Box> windows;
    for (const int size : *sizes) {
      for (const double aspect : *aspects)
        add_windows(frame, size * std::sqrt(aspect), size / std::sqrt(aspect), *stride, windows);
    }
    item.set(boxes, {regions_of(windows, frame)});
  }
};

FOVEA_NODE(Grid);

struct LearntGrid : Estimator {
  static constexpr About about{"proposals.learnt_grid",
                               "A dense grid of windows in the shapes of the training boxes, from "
                               "a little under their size to twice it."};

  Input<Image> image{this, "image", "Only its size is used."};
  FitInput<Boxes> truth{this, "truth", "The objects."};
  Output<Boxes> boxes{this, "boxes", "All within the image, with no class or score."};
  Param<int> shapes{this, "shapes", 3, "The most aspect ratios.", {1, 16}};
  Param<int> per_octave{this, "per_octave", 4, "Sizes for each doubling.", {1, 32}};
  Param<double> stride{
      this, "stride", 0.08, "The least step, as a share of the window's side.", {0.01, 10}};
  Param<int> max_boxes{
      this, "max_boxes", 30'000, "The step grows to give about this many at most.", {1, 500'000}};

  Rows collect(const Item& item) const override {
    return {box_sizes(item[truth], item[image].frame)};
  }

  Fit update(const Round& round) const override {
    constexpr double least_area = 16 * 16;
    std::vector<Point> all;
    for (const std::vector<Point>& own : sizes_by_class(round))
      all.insert(all.end(), own.begin(), own.end());
    const double smallest = std::max(smallest_area(all), least_area);
    double largest = smallest;
    for (const Point& size : all) largest = std::max(largest, 4 * size.x * size.y);
    std::vector<double> learnt;
    for (const auto& [rows, cols] : choose_shapes(all, {*shapes, 1e6, 1e6})) {
      const double stretch = std::sqrt(static_cast<double>(cols) / static_cast<double>(rows));
      for (int step = 0; smallest * std::exp2(2.0 * step / *per_octave) <= largest; ++step) {
        const double side = std::sqrt(smallest) * std::exp2(1.0 * step / *per_octave);
        learnt.insert(learnt.end(), {side * stretch, side / stretch});
      }
    }
    const Shape shape{std::ssize(learnt) / 2, 2};
    return {Value("proposals.learnt_grid/1", {{"sizes", Tensor::of(std::move(learnt), shape)}})};
  }

  void restore(const Value& state) override {
    sizes = expect(state, "sizes", {DType::f64}, {any_size, 2});
    for (const double side : sizes.values<double>()) {
      if (!(side > 0.01)) throw Error("a window has no size");
    }
  }

  void process(Item& item) const override {
    const Frame frame = item[image].frame;
    const auto all = sizes.matrix<double>();
    double side_by_side = 0;
    for (Index i = 0; i < all.rows; ++i)
      side_by_side += frame.width * frame.height / (all(i, 0) * all(i, 1));
    std::vector<Box> windows;
    for (Index i = 0; i < all.rows; ++i)
      add_windows(frame, all(i, 0), all(i, 1),
                  std::max(*stride, std::sqrt(side_by_side / *max_boxes)), windows);
    item.set(boxes, {regions_of(windows, frame)});
  }

  Tensor sizes;
};

FOVEA_NODE(LearntGrid);

}  // namespace
}  // namespace fovea
