#include "codebooks/codebook.hpp"

namespace fovea {
namespace {

struct KMeans : NearestCodebook {
  static constexpr About about{
      "codebook.kmeans",
      "Learns visual words by k-means, and replaces each descriptor with its nearest word. Words "
      "of binary descriptors are majorities of bits."};

  KMeans() : NearestCodebook(600, 100'000) {}

  Param<int> iterations{this, "iterations", 25, "The most rounds of k-means.", {1, 10'000}};

  Prototypes cluster(const Tensor& descriptors, const Round& round) const override {
    return Prototypes::of(kmeans(descriptors, {*size, *iterations, round.seed}, round));
  }
};

FOVEA_NODE(KMeans);

}  // namespace
}  // namespace fovea
