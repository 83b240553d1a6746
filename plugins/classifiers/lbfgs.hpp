#pragma once

#include <functional>
#include <span>
#include <vector>

#include "fovea/context.hpp"

namespace fovea {

enum class Termination { converged, iteration_limit, line_search_failed, not_finite };

struct OptimizationResult {
  std::vector<float> point;
  int iterations = 0;
  Termination termination = Termination::iteration_limit;
};

/// A convex, nonnegative objective. Gradients and steps are in standardized coordinates, in which
/// the curvature is about 1, so that the size of the gradient measures the distance to the minimum.
struct OptimizationProblem {
  Index dimension = 0;
  /// Returns the value at `point`, and writes the standardized gradient.
  std::function<double(std::span<const float> point, std::span<float> gradient)> evaluate;
  /// Converts a standardized step to the coordinates of `point`, in place.
  std::function<void(std::span<float> step)> transform_step = [](std::span<float> /*step*/) {};
};

struct LbfgsOptions {
  double tolerance = 3e-4;  ///< relative to the objective's value
  int max_iterations = 1000;
};

/// Limited-memory BFGS with backtracking (Nocedal, 1980), from zero. Convergence requires that both
/// the decrease per iteration and half the squared gradient are below `tolerance`, or that the
/// gradient is at the level of float rounding.
OptimizationResult minimize_lbfgs(const OptimizationProblem& problem, const LbfgsOptions& options,
                                  const Context& context = {});

}  // namespace fovea
