#include <utility>
#include <vector>

#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Channels : Transform {
  static constexpr About about{"codebook.channels",
                               "Fixed words with nothing to learn: each value of a descriptor that "
                               "exceeds a threshold gives the word of its position."};

  Input<Features> features{this, "features", "Such as those of descriptor.oriented_edges."};
  Output<Words> words{this, "words", "Any number for each descriptor, at its place."};
  Param<double> threshold{this, "threshold", 0, "A value must be above it."};

  void process(Item& item) const override {
    const Features given = item[features];
    const Tensor descriptors = as_floats(given.magnitudes());
    const auto values = descriptors.matrix<float>();
    std::vector<Index> rows;
    std::vector<int> ids;
    for (Index row = 0; row < values.rows; ++row) {
      for (int k = 0; k < values.cols; ++k) {
        if (!(values(row, k) > *threshold)) continue;
        rows.push_back(row);
        ids.push_back(k);
      }
    }
    item.set(words,
             {Tensor::of(std::move(ids)), given.places.select(rows), given.frame, values.cols});
  }
};

FOVEA_NODE(Channels);

}  // namespace
}  // namespace fovea
