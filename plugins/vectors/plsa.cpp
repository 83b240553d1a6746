#include "vectors/topics.hpp"

namespace fovea {
namespace {

struct Plsa : TopicModel {
  static constexpr About about{"vector.plsa",
                               "Describes a histogram of words by its shares of topics, found by "
                               "probabilistic latent semantic analysis.",
                               24};

  TopicPriors priors() const override { return {}; }
};

FOVEA_NODE(Plsa);

}  // namespace
}  // namespace fovea
