// The solver of all support vector machines. It minimises (|w|^2 + b^2) / 2 plus weighted hinge
// losses by dual coordinate descent with shrinking (Hsieh, Chang, Lin, Keerthi and Sundararajan,
// 2008).
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "fovea/context.hpp"

namespace fovea {

struct DualOptions {
  double tolerance = 0.1;  ///< on the spread of the projected gradient
  int max_epochs = 1000;
  std::uint64_t seed = 0;
};

struct DualSolution {
  std::vector<float> coefficients;  ///< how much of each example w holds
  float bias = 0;
  bool converged = false;
};

/// `costs` holds each example's cost of a margin violation, with the sign of its class; 0 leaves it
/// out.
DualSolution solve_with_gram(Matrix<const float> gram, std::span<const float> costs,
                             const DualOptions& options, const Context& context);
DualSolution solve_with_vectors(Matrix<const float> vectors, std::span<const float> squared_norms,
                                std::span<const float> costs, const DualOptions& options,
                                const Context& context);

/// Fills out(i, j) from a.row(i) and b.row(j), symmetrically.
using Similarities =
    std::function<void(Matrix<const float> a, Matrix<const float> b, Matrix<float> out)>;

Array<float> gram_matrix(Matrix<const float> vectors, const Similarities& similarities,
                         const Context& context);

}  // namespace fovea
