#include "codebooks/codebook.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

struct MeanShift : NearestCodebook {
  static constexpr About about{"codebook.mean_shift",
                               "Learns words as the peaks of the descriptors' density; 'size' is "
                               "only their limit. The time grows with the square of 'samples'."};

  MeanShift() : NearestCodebook(600, 5000, most_for_mean_shift) {}

  Param<double> radius{this,
                       "radius",
                       0,
                       "Smaller gives more words. 0 takes the mean distance within which a "
                       "descriptor has 1 / size of the others.",
                       {.min = 0}};

  Prototypes cluster(const Tensor& descriptors, const Round& round) const override {
    return mean_shift(as_floats(descriptors), *size, *radius, round);
  }
};

FOVEA_NODE(MeanShift);

}  // namespace
}  // namespace fovea
