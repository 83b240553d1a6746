#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fovea/image.hpp"

namespace fovea {

/// The value to show as white: for a deep image, its brightest.
double shown_white(const Image& image);

/// 8-bit RGB, row by row.
struct Raster {
  Raster(Index columns, Index rows, std::uint8_t shade = 0)
      : width(columns), height(rows), rgb(3 * columns * rows, shade) {}

  /// The image with its longer side at most `side`.
  static Raster of(const Image& image, Index side);

  /// Fills the square at `left` with the part of the image of this side around `centre`, at up to
  /// four times its contrast.
  void draw_patch(const Image& image, double white, Point centre, double side, Index left);

  std::string png() const;

  Index width;
  Index height;
  std::vector<std::uint8_t> rgb;
};

}  // namespace fovea
