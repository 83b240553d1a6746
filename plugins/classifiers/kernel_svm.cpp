#include <algorithm>
#include <atomic>
#include <cstddef>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "classifiers/kernel_machines.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

Array<float> submatrix(Matrix<const float> gram, const std::vector<Index>& rows) {
  Array<float> part({std::ssize(rows), std::ssize(rows)});
  float* out = part.data();
  for (const Index i : rows) {
    for (const Index j : rows) *out++ = gram(i, j);
  }
  return part;
}

struct KernelSvm : KernelClassifier {
  static constexpr About about{
      "classifier.kernel_svm",
      "Support vector machines with a kernel. Fitting grows with the square of the examples, and "
      "the model holds many of them. Scores are margins or, for one_vs_one, votes.",
      96};

  Param<std::string> kernel{this, "kernel", "rbf", "intersection and chi2 are for histograms.",
                            one_of({"rbf", "chi2", "intersection", "linear"})};
  Param<std::string> scheme{
      this, "scheme", "one_vs_rest",
      "one_vs_one fits a machine for each pair of classes, so it can take more examples.",
      one_of({"one_vs_rest", "one_vs_one"})};

  static Array<float> gram_of(const KernelPart& all, const std::vector<Index>& rows,
                              const Context& context) {
    return gram_matrix(
        (std::ssize(rows) == all.vectors.rows() ? all.vectors : all.vectors.select(rows))
            .matrix<float>(),
        all.kernel, context);
  }

  /// If the Gram matrix of all examples is within the limit, the pairs share it and run at once.
  std::vector<Machine> fit_pairs(const Examples& examples, const KernelPart& all,
                                 const Round& round) const {
    if (!is_single_label(examples))
      throw Error("one_vs_one needs exactly one class for each example");
    std::vector<std::vector<Index>> members(examples.members.cols);
    for (const Sample& sample : samples_of(examples)) members[sample.label].push_back(sample.row);
    std::vector<std::pair<Index, Index>> pairs;
    for (Index a = 0; a < examples.members.cols; ++a) {
      for (Index b = a + 1; b < examples.members.cols; ++b) pairs.emplace_back(a, b);
    }
    const bool shared = examples.vectors.rows <= *samples;
    Array<float> whole = gram_of(all, all_rows(shared ? examples.vectors.rows : 0), round);
    std::vector<Machine> machines(pairs.size());
    std::atomic<Index> done = 0;
    const auto fit_pair = [&](Index i) {
      const auto [a, b] = pairs[i];
      std::vector<Index>& rows = machines[i].rows;
      std::merge(members[a].begin(), members[a].end(), members[b].begin(), members[b].end(),
                 std::back_inserter(rows));
      if (std::ssize(rows) > *samples) {
        std::vector<float> weights(examples.weights.size());
        for (const Index row : rows) weights[row] = 1;
        rows = rows_within_limit({examples.vectors, examples.members, weights}, *samples, round);
      }
      std::vector<float> costs = picked(examples.weights, rows);
      for (std::size_t k = 0; k < rows.size(); ++k)
        costs[k] *= static_cast<float>(examples.members(rows[k], a) != 0 ? *c : -*c);
      machines[i].solution = solve_with_gram(
          (shared ? submatrix(whole.matrix(), rows) : gram_of(all, rows, round)).matrix(), costs,
          {*tolerance, *max_epochs, mix(round.seed, i)}, round);
      round.progress(++done, std::ssize(pairs));
    };
    if (shared)
      round.parallel_for(std::ssize(pairs), fit_pair);
    else
      Context().parallel_for(std::ssize(pairs), fit_pair);
    return machines;
  }

  Value train(const Examples& examples, const Round& round) const override {
    const KernelPart all{Kernel::scaled_for(Kernel::named(*kernel), examples.vectors, *gamma),
                         round.rows["vectors"]};
    const bool pairs = *scheme == "one_vs_one";
    std::vector<Machine> machines;
    if (pairs) {
      machines = fit_pairs(examples, all, round);
    } else {
      const std::vector<Index> rows = rows_within_limit(examples, *samples, round);
      machines = fit_against_rest(examples, rows, gram_of(all, rows, round).matrix(), *c,
                                  {*tolerance, *max_epochs, round.seed}, round);
    }
    Value state = state_of({all}, machines, examples.members.cols, pairs);
    round.conclude(check_convergence(machines, round),
                   message(state["vectors.0"].rows(), " support vectors"));
    return state;
  }
};

FOVEA_NODE(KernelSvm);

}  // namespace
}  // namespace fovea
