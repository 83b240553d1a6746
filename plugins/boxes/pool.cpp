#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "common/pooling.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Pool : Transform {
  static constexpr About about{"boxes.pool",
                               "A vector for each box, from the cells under it. For visual words, "
                               "give the boxes to encoder.spatial_pyramid."};

  Input<Maps> cells{
      this, "cells",
      "Float cells, finest first. Each box uses the coarsest level on which it is large enough."};
  Input<Boxes> boxes{this, "boxes", "In any frame."};
  Output<Vectors> vectors{this, "vectors", "grid x grid x channels values for each box."};
  Param<int> grid{this, "grid", 6, "Bins along each side of a box.", {1, 32}};
  Param<std::string> by{this, "by", "mean", "How a bin's cells are combined.",
                        one_of({"mean", "max"})};
  Param<double> span{this,
                     "span",
                     0,
                     "Large enough is this many cells along a side, or with 0 one for each bin.",
                     {0, 1000}};
  Param<double> context{
      this, "context", 0, "A box grows by this share of its side, on each side.", {0, 2}};

  void process(Item& item) const override {
    const Maps maps = item[cells];
    const Regions regions = item[boxes].regions;
    const Index channels = maps.levels.at(0).cells.shape()[2];
    std::vector<std::vector<Box>> in_level;
    for (const Maps::Level& level : maps.levels) {
      if (level.cells.shape()[2] != channels) throw Error("the levels differ in their channels");
      in_level.push_back(boxes_of(regions.in_frame(level.frame)));
    }
    const double side = *span > 0 ? *span : *grid;
    Array<float> pooled({regions.corners.rows(), channels * *grid * *grid}, 0);
    for (Index i = 0; i < regions.corners.rows(); ++i) {
      std::size_t level = 0;
      while (level + 1 < in_level.size() && in_level[level + 1][i].area() >= side * side) ++level;
      (*by == "max" ? pool_maxima : pool_means)(
          maps.levels[level].cells, in_level[level][i].grown(static_cast<float>(*context)), *grid,
          pooled.matrix().row(i));
    }
    item.set(vectors, {std::move(pooled).freeze(), regions});
  }
};

FOVEA_NODE(Pool);

}  // namespace
}  // namespace fovea
