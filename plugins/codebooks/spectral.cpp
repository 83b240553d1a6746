#include "codebooks/codebook.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

struct Spectral : NearestCodebook {
  static constexpr About about{"codebook.spectral",
                               "Learns words of any shape by cutting the graph of neighbouring "
                               "descriptors. A new descriptor gets the word of the nearest sampled "
                               "one. The time grows with the square of 'samples'."};

  Spectral() : NearestCodebook(100, 1500, most_for_spectral) {}

  Param<int> neighbours{this, "neighbours", 10, "The links of each descriptor.", {1, 1000}};

  Prototypes cluster(const Tensor& descriptors, const Round& round) const override {
    return spectral_clusters(as_floats(descriptors), *size, *neighbours, round);
  }
};

FOVEA_NODE(Spectral);

}  // namespace
}  // namespace fovea
