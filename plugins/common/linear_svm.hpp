#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fovea/context.hpp"

namespace fovea {

struct Examples {
  Matrix<const float> vectors;
  Matrix<const std::uint8_t> members;  ///< examples x classes: 1 where the example has the class
  std::span<const float> weights;      ///< each scales the cost of its example
};

struct SvmOptions {
  double c = 1;            ///< the cost of a margin violation
  double tolerance = 0.1;  ///< on the spread of the dual's projected gradient
  int max_epochs = 1000;
  std::uint64_t seed = 0;
  /// Up to this many examples, and if it saves work, all classes share one Gram matrix.
  Index most_gram_examples = 8192;
};

struct LinearSvm {
  Tensor weights;       ///< f32, classes x length
  Tensor biases;        ///< f32, classes
  int unconverged = 0;  ///< the number of classes that ran out of epochs
};

/// The costs that the dual solver takes, for one class against the rest.
std::vector<float> costs_against_rest(const Examples& examples, Index positive, double c);

/// One machine for each class against the rest.
LinearSvm train_linear_svm(const Examples& examples, const SvmOptions& options,
                           const Context& context = {});

}  // namespace fovea
