#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Root : Transform {
  static constexpr About about{"descriptor.root",
                               "Makes each descriptor sum to 1 and takes square roots. After SIFT "
                               "this is RootSIFT (Arandjelović and Zisserman, 2012)."};

  Input<Features> input{this, "features", "Histograms, such as SIFT's."};
  Output<Features> output{this, "features", "Floats of unit length, or zeros."};

  void process(Item& item) const override {
    const Features given = item[input];
    item.set(output, {unit_roots(given.magnitudes()), given.places, given.frame});
  }
};

FOVEA_NODE(Root);

}  // namespace
}  // namespace fovea
