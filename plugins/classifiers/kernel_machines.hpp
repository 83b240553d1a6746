// Support vector machines over a weighted sum of kernels, each on its own part of the vectors.
#pragma once

#include <span>
#include <vector>

#include "classifiers/kernel.hpp"
#include "common/classifier.hpp"

namespace fovea {

/// One binary machine: the rows that it was fitted on, and its solution for them.
struct Machine {
  std::vector<Index> rows;
  DualSolution solution{};
};

/// The rows that count or, with a warning, `most` of them with each class in proportion.
std::vector<Index> rows_within_limit(const Examples& examples, Index most, const Round& round);

/// A copy of these elements.
std::vector<float> picked(std::span<const float> values, std::span<const Index> rows);

/// One machine for each class, from the Gram matrix of `rows`.
std::vector<Machine> fit_against_rest(const Examples& examples, const std::vector<Index>& rows,
                                      Matrix<const float> gram, double c, DualOptions options,
                                      const Context& context);

struct KernelPart {
  Kernel kernel;
  Tensor vectors;  ///< its columns of all examples, or of the support vectors
  float weight = 1;
};

struct KernelClassifier : Classifier {
  Param<double> c{this,
                  "c",
                  10,
                  "The cost of a margin violation; higher fits the training set more tightly.",
                  {1e-9, 1e9}};
  Param<double> gamma{
      this,
      "gamma",
      1,
      "For chi2 and rbf, which are exp(-gamma * distance / mean distance). Higher is more local.",
      {1e-6, 1e6}};
  Param<double> tolerance{
      this, "tolerance", 0.05, "Stop when the margins are this near to optimal.", {1e-6, 1}};
  Param<int> max_epochs{
      this, "max_epochs", 1000, "Give up, with a warning, after this many passes.", {.min = 1}};
  Param<int> samples{this,
                     "samples",
                     16384,
                     "Beyond this many for one machine, it samples them and warns. Memory is "
                     "4 bytes times its square.",
                     {2, 65536}};

  /// Warns if a machine did not converge, and returns whether all did.
  static bool check_convergence(const std::vector<Machine>& machines, const Context& context);
  /// With `pairs` the machines are for the classes (0, 1), (0, 2), ... (1, 2), ...
  static Value state_of(const std::vector<KernelPart>& all, const std::vector<Machine>& machines,
                        Index classes, bool pairs);

  void restore(const Value& state) final;
  void score(Matrix<const float> rows, Matrix<float> out) const final;

 private:
  std::vector<KernelPart> parts_;
  bool pairs_ = false;
  Tensor owners_;  ///< with the next two: a machine, a support vector and how much of it the
                   ///< machine holds
  Tensor supports_;
  Tensor coefficients_;
  Tensor biases_;
};

}  // namespace fovea
