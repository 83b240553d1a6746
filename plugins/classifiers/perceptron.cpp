#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "classifiers/layers.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// Small sets are repeated within an epoch, so that its loss says something about progress.
constexpr Index least_steps_per_epoch = 50;
constexpr int patience = 4;
/// The loss reaches a plateau before Adam has learned a feature much narrower than the widest.
constexpr float max_range_ratio = 16;
constexpr float max_gain = 1e15F;

/// For each feature, the factor that brings its range within `max_range_ratio` of the widest. Empty
/// if none needs one. Ranges are used because a sparse feature has a low variance in any unit.
std::vector<float> compute_feature_gains(const Examples& examples) {
  const Index feature_count = examples.vectors.cols;
  std::vector<float> minima(feature_count, INFINITY);
  std::vector<float> maxima(feature_count, -INFINITY);
  for (Index row = 0; row < examples.vectors.rows; ++row) {
    if (examples.weights[row] <= 0) continue;
    for (Index j = 0; j < feature_count; ++j) {
      minima[j] = std::min(minima[j], examples.vectors(row, j));
      maxima[j] = std::max(maxima[j], examples.vectors(row, j));
    }
  }
  float min_range = 0;
  for (Index j = 0; j < feature_count; ++j)
    min_range = std::max(min_range, (maxima[j] - minima[j]) / max_range_ratio);
  std::vector<float> gains(feature_count, 1);
  for (Index j = 0; j < feature_count; ++j) {
    if (maxima[j] > minima[j])
      gains[j] = std::clamp(min_range / (maxima[j] - minima[j]), 1.0F, max_gain);
  }
  if (std::ranges::max(gains) == 1) gains.clear();
  return gains;
}

/// Adam with decoupled weight decay (Kingma and Ba, 2015; Loshchilov and Hutter, 2019).
class Adam {
 public:
  explicit Adam(std::size_t size) : mean_(size), square_(size) {}

  /// Also clears the gradient.
  void step(std::span<float> parameters, std::span<float> gradient, double rate, double decay) {
    ++steps_;
    const auto size = static_cast<float>(rate * std::sqrt(1 - std::pow(0.999, steps_)) /
                                         (1 - std::pow(0.9, steps_)));
    const auto kept = static_cast<float>(1 - rate * decay);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const float slope =
          std::exchange(gradient[i], 0.0F) + 1e-15F;  // never subnormal, which is slow
      mean_[i] += 0.1F * (slope - mean_[i]);
      square_[i] += 0.001F * (slope * slope - square_[i]);
      parameters[i] = kept * parameters[i] - size * mean_[i] / (std::sqrt(square_[i]) + 1e-6F);
    }
  }

 private:
  std::vector<float> mean_;
  std::vector<float> square_;
  double steps_ = 0;
};

/// He's initialisation, with biases of 0.
std::vector<float> random_parameters(const Architecture& architecture, Random& random) {
  std::vector<float> parameters(architecture.parameter_count());
  for (std::size_t layer = 0; layer < architecture.layers(); ++layer) {
    const Matrix<float> own = architecture.layer_in(std::span(parameters), layer);
    const double deviation = std::sqrt(2 / static_cast<double>(own.rows - 1));
    for (float& weight : std::span(own.data, (own.rows - 1) * own.cols))
      weight = static_cast<float>(deviation * random.normal());
  }
  return parameters;
}

struct Perceptron : LayeredClassifier {
  static constexpr About about{
      "classifier.perceptron",
      "A multilayer perceptron with rectifiers, fitted by Adam on one thread. It centres and "
      "scales its inputs. Scores are probabilities.",
      24};

  Param<std::vector<int>> hidden{
      this, "hidden", {128}, "The units of each hidden layer.", {1, 65536}};
  Param<double> learning_rate{this, "learning_rate", 0.001, "The size of a step.", {1e-9, 1}};
  Param<double> weight_decay{this,
                             "weight_decay",
                             0.1,
                             "Each step shrinks the weights by this times the learning rate.",
                             {0, 1}};
  Param<int> batch{this, "batch", 128, "Examples in a step.", {1, 65536}};
  Param<double> tolerance{this,
                          "tolerance",
                          0.005,
                          "Stop when four epochs in a row lower the mean loss by less than this.",
                          {0, 1}};
  Param<int> max_epochs{
      this, "max_epochs", 200, "Give up, with a warning, after this many.", {.min = 1}};

  Value train(const Examples& examples, const Round& round) const override {
    const Architecture shape =
        Architecture::for_examples(examples, *hidden, static_cast<double>(examples.vectors.cols),
                                   compute_feature_gains(examples));
    Random random(round.seed);
    std::vector<float> weights = random_parameters(shape, random);
    std::vector<float> gradient(weights.size());
    Adam adam(weights.size());
    std::vector<Index> rows = all_rows(examples.vectors.rows);
    std::erase_if(rows, [&](Index row) { return examples.weights[row] <= 0; });
    const Index batches = (std::ssize(rows) + *batch - 1) / *batch;
    const auto epoch = [&](double rate) {
      double loss = 0;
      double weight = 0;
      for (Index step = 0; step < least_steps_per_epoch || step % batches > 0; ++step) {
        round.throw_if_cancelled();
        if (step % batches == 0) random.shuffle(rows);
        const std::span some(rows.begin() + step % batches * std::ssize(rows) / batches,
                             rows.begin() + (step % batches + 1) * std::ssize(rows) / batches);
        loss += Layers(shape, weights).add_gradient(examples, some, gradient);
        for (const Index row : some) weight += examples.weights[row];
        adam.step(weights, gradient, rate, *weight_decay);
      }
      if (!std::isfinite(loss))
        throw Error("the loss is ", loss, "; lower 'learning_rate', which is ", *learning_rate);
      return loss / weight;
    };

    int epochs = 0;
    int idle = 0;
    for (double best = HUGE_VAL; idle < patience && epochs < *max_epochs; ++epochs) {
      round.progress(epochs, 0);
      const double loss = epoch(*learning_rate);
      idle = loss < best - *tolerance ? 0 : idle + 1;
      best = std::min(best, loss);
    }
    // Small steps at the end average away the noise of the last batches.
    const double loss = epoch(*learning_rate / 10);
    if (idle < patience) round.warn("it did not converge; raise 'max_epochs'");
    round.conclude(idle == patience, message(epochs + 1, " epochs, loss ", loss));
    return shape.state(std::move(weights));
  }
};

FOVEA_NODE(Perceptron);

}  // namespace
}  // namespace fovea
