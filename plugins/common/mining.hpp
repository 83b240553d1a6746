// Linear SVMs with hard-negative mining, for any estimator whose negatives are too many to keep
// (Felzenszwalb, Girshick, McAllester and Ramanan, 2010).
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "fovea/node.hpp"

namespace fovea {

struct MiningOptions {
  double c = 0.01;
  int rounds = 3;     ///< of mining, after one on random negatives
  int per_item = 30;  ///< the most negatives of a model that one item gives in a pass
  int cache_megabytes = 500;
  Index most_examples = 20'000;  ///< of each kind, for each model
  float positive_weight = 1;     ///< the least; it grows with the number of negatives
  /// Above 0, values are kept as bytes of this step, so four times as many examples fit.
  float byte_step = 0;
};

struct LinearModel {
  Tensor weights;  ///< f32
  float bias = 0;
};

/// Fits several models at once, each with its own length, positives and negatives.
class Miner {
 public:
  /// A candidate that scores no more than this is beyond the margin, and teaches nothing.
  static constexpr float margin = -1;

  struct Candidate {
    /// Under the model so far; before there is one, a random number above `margin`.
    float score = 0;
    Index key = 0;

    static bool is_harder(const Candidate& a, const Candidate& b) {
      return a.score != b.score ? a.score > b.score : a.key < b.key;
    }
  };
  /// Writes the vector of the example with this key.
  using Extract = std::function<void(Index key, float* vector)>;

  Miner(Index models, Index total_length, const MiningOptions& options);

  Pass pass() const;

  /// For `collect`: adds a model's positives and the hardest of its negatives.
  void offer(Rows& rows, Index model, Index length, const std::vector<Index>& positives,
             std::vector<Candidate> negatives, const Extract& extract) const;

  struct Step {
    std::vector<Field> models;  ///< for the state
    Value working;
    bool learning = false;  ///< the pass still found new hard negatives
  };
  /// Fits every model to the round's rows and its working data.
  Step step(const Round& round) const;

  /// The column of a model's positives, and its rows as floats and back.
  static std::string positives_column(Index model);
  Tensor unpacked(const Tensor& rows) const;
  Tensor packed(const Tensor& rows) const;

  /// For `update`, from 0 for the first pass. The state has `own` beside the models.
  Fit update(const Round& round, int mining_round, std::string type, std::vector<Field> own) const;

  static bool had_positives(const Round& round, Index model);

  /// The models in a state, or none if it has none yet.
  static std::vector<LinearModel> models_in(const Value& state);

 private:
  Index models_;
  MiningOptions options_;
  Index capacity_;  ///< of each model's positives, and of its new negatives
};

}  // namespace fovea
