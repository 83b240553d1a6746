#include "vectors/topics.hpp"

namespace fovea {
namespace {

struct Lda : TopicModel {
  static constexpr About about{
      "vector.lda",
      "Describes counts of words by their shares of topics, found by latent Dirichlet allocation.",
      24};

  Param<double> topic_prior{
      this, "topic_prior", 1, "Lower expects fewer topics in an image.", {0.05, 1000}};
  Param<double> word_prior{
      this, "word_prior", 0.5, "Lower expects fewer words in a topic.", {0.05, 1000}};

  TopicPriors priors() const override {
    return {static_cast<float>(*topic_prior), static_cast<float>(*word_prior)};
  }
};

FOVEA_NODE(Lda);

}  // namespace
}  // namespace fovea
