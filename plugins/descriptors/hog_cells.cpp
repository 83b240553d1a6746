#include "common/hog_cells.hpp"

#include "descriptors/cells.hpp"

namespace fovea {
namespace {

struct HogCells : CellFeatures {
  static constexpr About about{
      "descriptor.hog_cells", "Felzenszwalb's HOG, 31 values a cell, for each level of a pyramid."};

  Tensor describe(const Image& level) const override { return hog_cells(level, *cell_size); }
};

FOVEA_NODE(HogCells);

}  // namespace
}  // namespace fovea
