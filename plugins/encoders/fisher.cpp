#include "common/residuals.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Fisher : Transform {
  static constexpr About about{"encoder.fisher",
                               "The Fisher vector: how the means and deviations of a mixture would "
                               "have to change to suit the image's descriptors."};

  Input<Posteriors> posteriors{this, "posteriors", "The output of that name, of codebook.mixture."};
  Output<Vectors> vectors{this, "vectors",
                          "2 x components x descriptor length; zeros if there are no descriptors."};
  Param<bool> improved{this, "improved", true,
                       "Take signed square roots, and bring the vector to unit length."};

  void process(Item& item) const override {
    item.set(vectors, Vectors::single(fisher_vector(item[posteriors], *improved)));
  }
};

FOVEA_NODE(Fisher);

}  // namespace
}  // namespace fovea
