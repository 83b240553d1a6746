// Topic models of word counts. Probabilistic latent semantic analysis (Hofmann, 1999) is fitted by
// expectation-maximisation. Latent Dirichlet allocation (Blei, Ng and Jordan, 2003) is fitted by
// the variational steps, which are the same but for how counts become weights.
#pragma once

#include "common/packed_rows.hpp"
#include "vectors/learnt_map.hpp"

namespace fovea {

/// Dirichlet priors on an image's topics and a topic's words. Both are 0 for pLSA.
struct TopicPriors {
  float topics = 0;
  float words = 0;
};

struct TopicModel : LearntMap {
  Param<int> size{this, "size", 40, "The number of topics.", {1, 4096}};
  Param<int> iterations{this, "iterations", 300, "The most rounds of fitting.", {1, 100'000}};
  Param<double> tolerance{this,
                          "tolerance",
                          5e-5,
                          "Stop when a round gains less log-likelihood than this for each word.",
                          {0, 1}};

  virtual TopicPriors priors() const = 0;

  Value learn(Matrix<const float> rows, const Round& round) const final;
  void restore(const Value& state) final;
  /// Each row's shares of the topics, which sum to 1; zeros if it has no words.
  Tensor apply(Matrix<const float> rows) const final;

  /// The weights of each topic's words, both ways round.
  struct Topics {
    Topics() = default;
    Topics(Matrix<const float> counts, float prior);

    Tensor weights;
    PackedRows by_topic;
    PackedRows by_word;
  };

 private:
  Topics topics_;
};

}  // namespace fovea
