#pragma once

#include <array>
#include <string_view>

#include "fovea/value.hpp"

namespace fovea {

/// Continuous coordinates: the first pixel covers 0 to 1.
struct Point {
  double x = 0;
  double y = 0;
};

/// Where a spatial value lies: its own extent, and the map from there to the upright original.
struct Frame {
  double width = 0;
  double height = 0;
  std::array<double, 6> affine{1, 0, 0, 0, 1, 0};  ///< 2 x 3, row-major

  Point to_original(Point p) const {
    const auto& [a, b, tx, c, d, ty] = affine;
    return {a * p.x + b * p.y + tx, c * p.x + d * p.y + ty};
  }
  Point from_original(Point p) const {
    const auto& [a, b, tx, c, d, ty] = affine;
    const double determinant = a * d - b * c;
    return {(d * (p.x - tx) - b * (p.y - ty)) / determinant,
            (a * (p.y - ty) - c * (p.x - tx)) / determinant};
  }

  /// The frame of the same content stretched to another extent.
  Frame resized(double new_width, double new_height) const {
    const auto& [a, b, tx, c, d, ty] = affine;
    const double sx = width / new_width;
    const double sy = height / new_height;
    return {new_width, new_height, {a * sx, b * sy, tx, c * sx, d * sy, ty}};
  }

  /// The frame of a part of the content.
  Frame cropped(Point corner, double new_width, double new_height) const {
    const Point origin = to_original(corner);
    return {
        new_width, new_height, {affine[0], affine[1], origin.x, affine[3], affine[4], origin.y}};
  }

  /// The frame of the same content flipped left to right.
  Frame mirrored() const {
    const auto& [a, b, tx, c, d, ty] = affine;
    return {width, height, {-a, b, tx + a * width, -c, d, ty + c * width}};
  }

  Tensor tensor() const {
    const auto& [a, b, tx, c, d, ty] = affine;
    return Tensor::of<double>({width, height, a, b, tx, c, d, ty});
  }
  static Frame in(const Value& value, std::string_view name = "frame") {
    const auto v = expect(value, name, {DType::f64}, {8}).values<double>();
    return {v[0], v[1], {v[2], v[3], v[4], v[5], v[6], v[7]}};
  }
  bool operator==(const Frame&) const = default;
};

}  // namespace fovea
