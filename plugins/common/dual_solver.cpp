#include "common/dual_solver.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/products.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

constexpr Index gram_block = 216;

// The solver sees a model only through `score(i)` and `add(i, amount)`, which adds that much of
// example i to it.

/// Keeps the weights, so both steps cost one pass over a vector.
struct PrimalModel {
  Matrix<const float> vectors;
  std::vector<float> weights = std::vector<float>(vectors.cols);
  double bias = 0;

  double score(Index i) const { return dot(vectors.row(i), weights) + bias; }
  void add(Index i, double amount) {
    add_scaled(static_cast<float>(amount), vectors.row(i), weights);
    bias += amount;
  }
};

/// Keeps every example's score, so looking is free and adding costs one row of the Gram matrix.
struct GramModel {
  Matrix<const float> gram;
  std::vector<float> scores = std::vector<float>(gram.rows);
  double bias = 0;

  double score(Index i) const { return scores[i] + bias; }
  void add(Index i, double amount) {
    add_scaled(static_cast<float>(amount), gram.row(i), scores);
    bias += amount;
  }
};

class DualSolver {
 public:
  DualSolver(std::span<const float> costs, std::span<const float> squared_norms,
             const DualOptions& options)
      : options_(options), random_(options.seed) {
    if (!all_finite(squared_norms))
      throw Error("the vectors are too large to square; scale them down");
    for (Index i = 0; i < std::ssize(costs); ++i) {
      if (costs[i] != 0)
        variables_.push_back(
            {i, std::copysign(1.0, costs[i]), std::abs(costs[i]), squared_norms[i] + 1.0});
    }
  }

  /// Returns whether it converged.
  template <class Model>
  bool solve(Model model, const Context& context) {
    Range outside{-HUGE_VAL, HUGE_VAL};
    active_ = variables_.size();
    // Epochs over a shrunken set count by the share of the examples that they visit.
    for (std::size_t visits = 0; visits <= options_.max_epochs * variables_.size();
         visits += active_ + 1) {
      context.throw_if_cancelled();
      const Range seen = epoch(model, outside);
      if (seen.high - seen.low > options_.tolerance) {
        outside = {seen.low < 0 ? seen.low : -HUGE_VAL, seen.high > 0 ? seen.high : HUGE_VAL};
      } else if (active_ == variables_.size()) {
        return true;
      } else {
        active_ = variables_.size();
        outside = {-HUGE_VAL, HUGE_VAL};
      }
    }
    return false;
  }

  DualSolution solution(Index examples, bool converged) const {
    std::vector<float> amounts(examples);
    for (const Variable& variable : variables_)
      amounts[variable.example] = static_cast<float>(variable.sign * variable.alpha);
    const auto bias = static_cast<float>(std::accumulate(amounts.begin(), amounts.end(), 0.0));
    // A NaN gradient never widens the range that `solve` tests, so it would pass as convergence.
    if (!std::isfinite(bias))
      throw Error("the SVM's bias is ", bias, ", not finite; rescale the vectors or lower 'c'");
    return {std::move(amounts), bias, converged};
  }

 private:
  struct Variable {
    Index example;
    double sign;
    double bound;
    double curvature;
    double alpha = 0;
  };
  struct Range {
    double low = 0;
    double high = 0;
  };

  /// Returns the range of the projected gradient. A variable at a bound whose gradient lies beyond
  /// `outside` is set aside.
  template <class Model>
  Range epoch(Model& model, const Range& outside) {
    random_.shuffle(std::span(variables_).first(active_));
    Range seen;
    for (std::size_t k = 0; k < active_;) {
      Variable& v = variables_[k];
      const double gradient = v.sign * model.score(v.example) - 1;
      if ((v.alpha == 0 && gradient > outside.high) ||
          (v.alpha == v.bound && gradient < outside.low)) {
        std::swap(v, variables_[--active_]);
        continue;
      }
      ++k;
      const double alpha = std::clamp(v.alpha - gradient / v.curvature, 0.0, v.bound);
      if (alpha == v.alpha) continue;
      seen = {std::min(seen.low, gradient), std::max(seen.high, gradient)};
      model.add(v.example, (alpha - v.alpha) * v.sign);
      v.alpha = alpha;
    }
    return seen;
  }

  const DualOptions& options_;
  Random random_;
  std::vector<Variable> variables_;
  std::size_t active_ = 0;
};

}  // namespace

DualSolution solve_with_gram(Matrix<const float> gram, std::span<const float> costs,
                             const DualOptions& options, const Context& context) {
  std::vector<float> diagonal(gram.rows);
  for (Index i = 0; i < gram.rows; ++i) diagonal[i] = gram(i, i);
  DualSolver solver(costs, diagonal, options);
  return solver.solution(gram.rows, solver.solve(GramModel{gram}, context));
}

DualSolution solve_with_vectors(Matrix<const float> vectors, std::span<const float> squared_norms,
                                std::span<const float> costs, const DualOptions& options,
                                const Context& context) {
  DualSolver solver(costs, squared_norms, options);
  return solver.solution(vectors.rows, solver.solve(PrimalModel{vectors}, context));
}

Array<float> gram_matrix(Matrix<const float> vectors, const Similarities& similarities,
                         const Context& context) {
  std::vector<std::pair<Index, Index>> blocks;
  for (Index i = 0; i < vectors.rows; i += gram_block) {
    for (Index j = 0; j <= i; j += gram_block) blocks.emplace_back(i, j);
  }
  Array<float> gram({vectors.rows, vectors.rows});
  const Matrix<float> all = gram.matrix();
  context.parallel_for(std::ssize(blocks), [&](Index index) {
    const auto [top, left] = blocks[index];
    const auto rows = vectors.slice(top, gram_block);
    const auto columns = vectors.slice(left, gram_block);
    Array<float> products({rows.rows, columns.rows});
    similarities(rows, columns, products.matrix());
    for (Index i = 0; i < rows.rows; ++i) {
      for (Index j = 0; j < columns.rows; ++j)
        all(top + i, left + j) = all(left + j, top + i) = products.matrix()(i, j);
    }
  });
  return gram;
}

}  // namespace fovea
