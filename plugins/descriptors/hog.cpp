#include "common/hog_cells.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Hog : Transform {
  static constexpr About about{
      "descriptor.hog",
      "Felzenszwalb's histograms of oriented gradients, as one vector. Its length follows the "
      "image's size, so give image.resize a width and height first."};

  Input<Image> image{this, "image", "Grey or colour."};
  Output<Vectors> vectors{this, "vectors", "31 values a cell, row by row."};
  Param<int> cell_size{this, "cell_size", 8, "The side of a cell, in pixels.", {1, 1024}};

  void process(Item& item) const override {
    item.set(vectors, Vectors::flattened(hog_cells(item[image], *cell_size)));
  }
};

FOVEA_NODE(Hog);

}  // namespace
}  // namespace fovea
