#include "common/weight_pictures.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/hog_cells.hpp"

namespace fovea {
namespace {

constexpr Index directions = 9;
constexpr Index glyph_side = 15;
constexpr Index most_classes = 200;

/// From black for the least value to white for the greatest.
Tensor stretched(std::vector<float> values, const Shape& shape) {
  const auto [least, greatest] = std::minmax_element(values.begin(), values.end());
  const float low = *least;
  const float range = std::max(*greatest - low, 1e-30F);
  for (float& value : values) value = (value - low) / range;
  return Tensor::of(std::move(values), shape);
}

/// For each cell and direction, a line along the edge that it favours.
Tensor hog_glyphs(std::span<const float> cells, Index rows, Index cols) {
  std::vector<float> pixels(rows * cols * glyph_side * glyph_side);
  for (Index cell = 0; cell < rows * cols; ++cell) {
    const auto own = cells.subspan(cell * hog_channels, hog_channels);
    for (Index d = 0; d < directions; ++d) {
      const float strength = std::max(own[d], 0.0F) + std::max(own[directions + d], 0.0F) +
                             std::max(own[2 * directions + d], 0.0F);
      const double angle = std::numbers::pi * static_cast<double>(d) / directions;
      for (int along = -glyph_side / 2; along <= glyph_side / 2; ++along) {
        const Index y =
            cell / cols * glyph_side + glyph_side / 2 + std::lround(along * std::cos(angle));
        const Index x =
            cell % cols * glyph_side + glyph_side / 2 - std::lround(along * std::sin(angle));
        pixels[y * cols * glyph_side + x] = std::max(pixels[y * cols * glyph_side + x], strength);
      }
    }
  }
  return stretched(std::move(pixels), {rows * glyph_side, cols * glyph_side, 1});
}

}  // namespace

void add_weight_pictures(Report& report, const std::string& name,
                         std::span<const std::string> captions, Strided weights,
                         const Tensor& layout) {
  if (layout.size() != 3) return;
  const Shape shape(layout.values<Index>());
  if (shape.size() != weights.cols || shape.size() == 0 ||
      (shape[2] != 1 && shape[2] != 3 && shape[2] != hog_channels))
    return;
  for (Index row = 0; row < std::min(std::ssize(captions), weights.rows); ++row) {
    std::vector<float> values(weights.cols);
    for (Index k = 0; k < weights.cols; ++k) values[k] = *weights.at(row, k);
    report.pictures.push_back({name, captions[row],
                               shape[2] == hog_channels ? hog_glyphs(values, shape[0], shape[1])
                                                        : stretched(values, shape)});
  }
}

Report class_templates(Strided weights, const Tensor& layout, const Context& context) {
  const auto classes =
      context.classes().first(std::min(std::ssize(context.classes()), most_classes));
  Report report;
  add_weight_pictures(report, "templates", std::vector<std::string>(classes.begin(), classes.end()),
                      weights, layout);
  return report;
}

}  // namespace fovea
