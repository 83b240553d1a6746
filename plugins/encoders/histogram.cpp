#include <utility>
#include <vector>

#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Histogram : Transform {
  static constexpr About about{
      "encoder.histogram",
      "How often each word occurs in the image. vector.tf_idf can weight the result."};

  Input<Words> words{this, "words", "Their places are not used."};
  Output<Vectors> vectors{this, "vectors", "One value for each word of the vocabulary."};
  Param<bool> counts{this, "counts", false, "Give counts, in place of shares that sum to 1."};

  void process(Item& item) const override {
    const Words given = item[words];
    std::vector<float> histogram(given.vocabulary);
    for (const int id : given.ids.values<int>()) ++histogram[id];
    if (!*counts) normalise_l1(histogram);
    item.set(vectors, Vectors::single(std::move(histogram)));
  }
};

FOVEA_NODE(Histogram);

}  // namespace
}  // namespace fovea
