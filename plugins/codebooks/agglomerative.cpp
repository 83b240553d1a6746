#include "codebooks/codebook.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

struct Agglomerative : NearestCodebook {
  static constexpr About about{
      "codebook.agglomerative",
      "Learns words by merging descriptors, always the two groups that spread least together "
      "(Ward's method). The time grows with the square of 'samples'."};

  Agglomerative() : NearestCodebook(200, 8000, most_for_ward) {}

  Prototypes cluster(const Tensor& descriptors, const Round& round) const override {
    return agglomerate(as_floats(descriptors), *size, round);
  }
};

FOVEA_NODE(Agglomerative);

}  // namespace
}  // namespace fovea
