#include <algorithm>
#include <format>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "classifiers/layers.hpp"
#include "classifiers/lbfgs.hpp"
#include "classifiers/preconditioner.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"
#include "common/weight_pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr Index rows_per_block = 96;

/// The total variance of the scaled vectors. It keeps products within the range of float.
constexpr double input_variance = 64;

/// (The weighted cross-entropy + |w|^2 / 2c) over the total weight, where w applies to the unscaled
/// vectors.
class PenalisedLoss {
 public:
  PenalisedLoss(const Examples& examples, const Architecture& architecture, double c,
                const Context& context)
      : examples_(examples),
        architecture_(architecture),
        context_(context),
        rows_(all_rows(examples.vectors.rows)),
        penalty_(static_cast<float>(architecture.scale * architecture.scale / c)),
        total_weight_(std::accumulate(examples.weights.begin(), examples.weights.end(), 0.0)) {}

  double operator()(std::span<const float> point, std::span<float> gradient) const {
    // Each task has a gradient of its own, so there are fewer when that is large.
    const Index tasks =
        std::clamp<Index>(std::min(std::ssize(rows_) / 256, (1 << 25) / std::ssize(point)), 2, 16);
    const Index chunk = (std::ssize(rows_) + tasks - 1) / tasks;
    const Layers layers(architecture_, point);
    std::vector<std::vector<float>> parts(tasks);
    std::vector<double> losses(tasks);
    context_.parallel_chunks(std::ssize(rows_), chunk, [&](Index first, Index count) {
      parts[first / chunk].resize(point.size());
      for (Index done = 0; done < count; done += rows_per_block) {
        losses[first / chunk] += layers.add_gradient(
            examples_,
            std::span(rows_).subspan(first + done, std::min(rows_per_block, count - done)),
            parts[first / chunk]);
      }
    });
    const auto share = static_cast<float>(1 / total_weight_);
    const auto weights = point.first(point.size() - architecture_.sizes.back());
    std::fill(gradient.begin(), gradient.end(), 0.0F);
    add_scaled(share * penalty_, weights, gradient);
    for (const std::vector<float>& part : parts) add_scaled(share, part, gradient);
    return std::accumulate(losses.begin(), losses.end(), 0.5 * penalty_ * dot(weights, weights)) /
           total_weight_;
  }

  /// The curvature of the penalty term, for each weight.
  double get_penalty_curvature() const { return penalty_ / total_weight_; }

 private:
  const Examples& examples_;
  const Architecture& architecture_;
  const Context& context_;
  std::vector<Index> rows_;
  float penalty_;
  double total_weight_;
};

struct Softmax : LayeredClassifier {
  static constexpr About about{
      "classifier.softmax",
      "Logistic regression: a linear model fitted by cross-entropy. Scores are probabilities, "
      "which sum to 1 unless images have several labels.",
      24};

  Param<double> c{this,
                  "c",
                  1,
                  "The cost of the loss beside half the squared weights; higher fits the training "
                  "set more tightly.",
                  {1e-9, 1e9}};
  Param<double> tolerance{
      this,
      "tolerance",
      3e-4,
      "Stop when the decrease per iteration and the squared standardized gradient are "
      "below this fraction of the objective.",
      {0, 1}};
  Param<int> max_iterations{
      this, "max_iterations", 1000, "Give up, with a warning, after this many.", {.min = 1}};

  Value train(const Examples& examples, const Round& round) const override {
    const Architecture linear = Architecture::for_examples(examples, {}, input_variance);
    const PenalisedLoss loss(examples, linear, *c, round);
    const Preconditioner preconditioner(examples, linear, loss.get_penalty_curvature(), round);
    const OptimizationProblem problem{
        linear.parameter_count(),
        [&](std::span<const float> point, std::span<float> gradient) {
          const double value = loss(point, gradient);
          preconditioner.transform_gradient(gradient);
          return value;
        },
        [&](std::span<float> step) { preconditioner.transform_step(step); }};
    auto [parameter_values, iterations, termination] =
        minimize_lbfgs(problem, {*tolerance, *max_iterations}, round);
    if (termination == Termination::not_finite)
      throw Error("the loss or its gradient is not finite at iteration ", iterations,
                  "; rescale the vectors with vector.standardise");
    if (termination == Termination::iteration_limit)
      round.warn(std::format(
          "L-BFGS did not converge in {} iterations; lower 'c' or raise 'max_iterations'",
          iterations));
    if (termination == Termination::line_search_failed)
      round.warn(std::format(
          "L-BFGS did not converge: the line search failed at iteration {}; lower 'c', which is {}",
          iterations, *c));
    round.conclude(termination == Termination::converged, message(iterations, " iterations"));
    return linear.state(std::move(parameter_values));
  }

  Report illustrate(const Item& item) const override {
    return class_templates(
        transposed(architecture.layer_in(parameters.values<float>(), 0).slice(0, length)),
        concatenate(item[vectors]).layout, item);
  }
};

FOVEA_NODE(Softmax);

}  // namespace
}  // namespace fovea
