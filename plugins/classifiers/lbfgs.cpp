#include "classifiers/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "common/products.hpp"

namespace fovea {
namespace {

constexpr std::size_t history_size = 10;
constexpr std::size_t decrease_window = 5;
constexpr double min_step_size = 1e-10;
constexpr double min_relative_decrease = 1e-9;
constexpr double armijo_coefficient = 1e-4;
/// Below this fraction of the initial value, float rounding can hide a decrease.
constexpr double rounding_tolerance = 1e-5;

struct Iterate {
  std::vector<float> point;
  std::vector<float> gradient;
  double value = 0;
};

struct CorrectionPair {
  std::vector<float> step;
  std::vector<float> gradient_change;
  float curvature = 0;
};

Iterate evaluate_at(const OptimizationProblem& problem, std::vector<float> point) {
  Iterate iterate{std::move(point), std::vector<float>(problem.dimension)};
  iterate.value = problem.evaluate(iterate.point, iterate.gradient);
  return iterate;
}

/// The two-loop recursion. Without `history`, it is Polyak's step for a minimum of 0, up to 1.
std::vector<float> apply_inverse_hessian(const Iterate& iterate,
                                         const std::deque<CorrectionPair>& history) {
  std::vector<float> direction = iterate.gradient;
  std::vector<float> coefficients(history.size());
  for (std::size_t i = history.size(); i-- > 0;) {
    coefficients[i] = dot(history[i].step, direction) / history[i].curvature;
    add_scaled(-coefficients[i], history[i].gradient_change, direction);
  }
  const float scale =
      history.empty()
          ? std::min(1.0F, static_cast<float>(iterate.value) / dot(direction, direction))
          : history.back().curvature /
                dot(history.back().gradient_change, history.back().gradient_change);
  for (float& value : direction) value *= scale;
  for (std::size_t i = 0; i < history.size(); ++i)
    add_scaled(coefficients[i] - dot(history[i].gradient_change, direction) / history[i].curvature,
               history[i].step, direction);
  return direction;
}

/// Backtracks against `direction` until the Armijo condition holds. Returns the new iterate and the
/// step size, or nothing if no step lowers the value.
std::optional<std::pair<Iterate, float>> search_line(const OptimizationProblem& problem,
                                                     const Iterate& start,
                                                     std::vector<float> direction, double slope) {
  problem.transform_step(direction);
  for (double step_size = 1;
       step_size >= min_step_size && step_size * slope > min_relative_decrease * start.value;
       step_size /= 3) {
    std::vector<float> point = start.point;
    add_scaled(static_cast<float>(-step_size), direction, point);
    Iterate trial = evaluate_at(problem, std::move(point));
    if (trial.value <= start.value - armijo_coefficient * step_size * slope)
      return std::pair(std::move(trial), static_cast<float>(step_size));
  }
  return std::nullopt;
}

/// Skips a pair without positive curvature, which would make the Hessian estimate indefinite.
void append_correction(CorrectionPair correction, std::deque<CorrectionPair>& history) {
  correction.curvature = dot(correction.step, correction.gradient_change);
  if (correction.curvature > 0) history.push_back(std::move(correction));
  if (history.size() > history_size) history.pop_front();
}

/// Whether `values` fell by less than `threshold` per iteration over the last `decrease_window`.
bool has_stalled(const std::vector<double>& values, double threshold) {
  return values.size() > decrease_window &&
         values.rbegin()[decrease_window] - values.back() < decrease_window * threshold;
}

}  // namespace

OptimizationResult minimize_lbfgs(const OptimizationProblem& problem, const LbfgsOptions& options,
                                  const Context& context) {
  Iterate current = evaluate_at(problem, std::vector<float>(problem.dimension));
  std::vector<double> values{current.value};
  std::deque<CorrectionPair> history;
  for (int iteration = 0;; ++iteration) {
    context.throw_if_cancelled();
    context.progress(iteration, 0);
    const auto finish = [&](Termination termination) {
      return OptimizationResult{std::move(current.point), iteration, termination};
    };
    if (!std::isfinite(current.value) || !all_finite(current.gradient))
      return finish(Termination::not_finite);

    const double threshold = options.tolerance * current.value;
    // The decrease that a Newton step would give if the curvature were 1.
    const double decrement = dot(current.gradient, current.gradient) / 2;
    if (decrement < threshold && has_stalled(values, threshold))
      return finish(Termination::converged);
    std::vector<float> direction = apply_inverse_hessian(current, history);
    const double slope = dot(direction, current.gradient);
    // `slope` only predicts the decrease, so it needs some history and a 100 times lower threshold.
    if (history.size() > 1 && std::max(slope, decrement) < threshold / 100)
      return finish(Termination::converged);
    if (iteration == options.max_iterations) return finish(Termination::iteration_limit);

    auto accepted = search_line(problem, current, direction, slope);
    if (!accepted) {
      if (decrement <= std::max(threshold, rounding_tolerance * values.front()))
        return finish(Termination::converged);
      if (history.empty()) return finish(Termination::line_search_failed);
      history.clear();
      continue;
    }
    auto& [next, step_size] = *accepted;
    // Both differences are old minus new, and the signs cancel.
    CorrectionPair correction{std::move(direction), std::move(current.gradient)};
    for (float& value : correction.step) value *= step_size;
    add_scaled(-1, next.gradient, correction.gradient_change);
    append_correction(std::move(correction), history);
    current = std::move(next);
    values.push_back(current.value);
  }
}

}  // namespace fovea
