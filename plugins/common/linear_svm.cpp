#include "common/linear_svm.hpp"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "common/dual_solver.hpp"
#include "common/products.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

constexpr Index columns_per_task = 1024;

/// coefficients x vectors, skipping the many coefficients that are zero.
Tensor combine(Matrix<const float> coefficients, Matrix<const float> vectors,
               const Context& context) {
  Array<float> weights({coefficients.rows, vectors.cols}, 0);
  context.parallel_chunks(vectors.cols, columns_per_task, [&](Index first, Index count) {
    for (Index i = 0; i < vectors.rows; ++i) {
      for (Index c = 0; c < coefficients.rows; ++c) {
        if (coefficients(c, i) == 0) continue;
        add_scaled(coefficients(c, i), vectors.row(i).subspan(first, count),
                   weights.matrix().row(c).subspan(first, count));
      }
    }
  });
  return std::move(weights).freeze();
}

}  // namespace

std::vector<float> costs_against_rest(const Examples& examples, Index positive, double c) {
  std::vector<float> costs(examples.members.rows);
  for (Index i = 0; i < examples.members.rows; ++i) {
    costs[i] = static_cast<float>(examples.members(i, positive) != 0 ? c : -c) *
               std::max(examples.weights[i], 0.0F);
  }
  return costs;
}

LinearSvm train_linear_svm(const Examples& examples, const SvmOptions& options,
                           const Context& context) {
  const Matrix<const float> vectors = examples.vectors;
  const Index classes = examples.members.cols;
  // The Gram matrix pays when its rows are not much longer than the vectors and enough classes use
  // it.
  const bool shares_gram =
      vectors.rows <= std::min({options.most_gram_examples, 4 * vectors.cols, 1000 * classes});
  Array<float> gram =
      shares_gram ? gram_matrix(vectors, dot_products, context) : Array<float>({0, 0});
  std::vector<float> squared_norms(vectors.rows);
  for (Index i = 0; i < vectors.rows && !shares_gram; ++i)
    squared_norms[i] = dot(vectors.row(i), vectors.row(i));

  Array<float> coefficients({classes, vectors.rows}, 0);
  std::vector<float> biases(classes);
  std::atomic<int> solved = 0;
  std::atomic<int> unconverged = 0;
  context.progress(0, classes);
  context.parallel_for(classes, [&](Index c) {
    const std::vector<float> costs = costs_against_rest(examples, c, options.c);
    const DualOptions own{options.tolerance, options.max_epochs, mix(options.seed, c)};
    const DualSolution found =
        shares_gram ? solve_with_gram(gram.matrix(), costs, own, context)
                    : solve_with_vectors(vectors, squared_norms, costs, own, context);
    if (!found.converged) ++unconverged;
    std::copy(found.coefficients.begin(), found.coefficients.end(), &coefficients.matrix()(c, 0));
    biases[c] = found.bias;
    context.progress(++solved, classes);
  });
  return {combine(coefficients.matrix(), vectors, context), Tensor::of(std::move(biases)),
          unconverged};
}

}  // namespace fovea
