#pragma once

#include "fovea/plugin.hpp"

namespace fovea {

/// A node that turns each level of an image pyramid into a grid of cells.
struct CellFeatures : Transform {
  Input<Maps> pixels{this, "levels", "From image.pyramid."};
  Output<Maps> cells{this, "cells", "A grid for each level."};
  Param<int> cell_size{this, "cell_size", 8, "The side of a cell, in pixels.", {1, 1024}};

  virtual Tensor describe(const Image& level) const = 0;

  void process(Item& item) const final {
    Maps pyramid = item[pixels];
    for (Maps::Level& level : pyramid.levels) {
      level.cells = describe(Image::from(Image{level.cells, level.frame}.value()));
      level.frame =
          level.frame.resized(level.frame.width / *cell_size, level.frame.height / *cell_size);
    }
    item.set(cells, pyramid);
  }
};

}  // namespace fovea
