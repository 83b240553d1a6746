#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "classifiers/kernel_machines.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr double weight_tolerance = 0.01;

/// The squared length of all machines' weights in one kernel's space.
double squared_norm(const std::vector<Machine>& machines, Matrix<const float> gram) {
  double sum = 0;
  for (const Machine& machine : machines) {
    const std::vector<float>& amounts = machine.solution.coefficients;
    for (Index i = 0; i < gram.rows; ++i) {
      if (amounts[i] != 0) sum += amounts[i] * dot(gram.row(i), amounts);
    }
  }
  return std::max(sum, 1e-30);
}

/// The closed-form step of Kloft, Brefeld, Sonnenburg and Zien (2011). Returns the largest change.
double reweigh(std::vector<KernelPart>& parts, std::vector<double> squared_norms, double p) {
  double total = 0;
  for (std::size_t m = 0; m < parts.size(); ++m) {
    squared_norms[m] =
        std::pow(double{parts[m].weight} * parts[m].weight * squared_norms[m], 1 / (p + 1));
    total += std::pow(squared_norms[m], p);
  }
  double change = 0;
  for (std::size_t m = 0; m < parts.size(); ++m) {
    const auto weight = static_cast<float>(squared_norms[m] / std::pow(total, 1 / p));
    change = std::max<double>(change, std::abs(weight - std::exchange(parts[m].weight, weight)));
  }
  return change;
}

struct Mkl : KernelClassifier {
  static constexpr About about{
      "classifier.mkl",
      "Multiple-kernel learning: one-vs-rest SVMs on a weighted sum of kernels, one for each input "
      "in the list 'vectors'. It learns the weights, and reports them.",
      96};

  Param<std::vector<std::string>> kernels{this,
                                          "kernels",
                                          {"rbf"},
                                          "One for each input, or one for all.",
                                          one_of({"rbf", "chi2", "intersection", "linear"})};
  Param<double> norm{
      this,
      "norm",
      2,
      "The weights have unit length in this norm: 1 picks few kernels, and more evens them out.",
      {1, 16}};
  Param<int> max_iterations{
      this, "max_iterations", 30, "The most changes of the weights.", {1, 1000}};

  void add_columns(const Item& item, Rows& rows) const override {
    std::vector<Index> lengths;
    for (const Vectors& part : item[vectors]) lengths.push_back(part.rows.cols());
    const Shape one_row{1, std::ssize(lengths)};
    rows.columns.push_back({"inputs.lengths", Tensor::of(std::move(lengths), one_row)});
  }

  std::vector<KernelPart> parts_of(const Examples& examples, const Round& round) const {
    const auto lengths = round.rows["inputs.lengths"].matrix<Index>().row(0);
    if (kernels->size() != 1 && kernels->size() != lengths.size())
      throw Error("it has ", lengths.size(), " inputs and ", kernels->size(), " 'kernels'");
    std::vector<KernelPart> parts;
    Index first = 0;
    for (const Index size : lengths) {
      if (size == 0) throw Error("the vectors of its input ", parts.size() + 1, " are empty");
      const Tensor part = columns_of(examples.vectors, std::exchange(first, first + size), size);
      parts.push_back({Kernel::scaled_for(Kernel::named((*kernels)[parts.size() % kernels->size()]),
                                          part.matrix<float>(), *gamma),
                       part, static_cast<float>(std::pow(lengths.size(), -1 / *norm))});
    }
    return parts;
  }

  Value train(const Examples& examples, const Round& round) const override {
    std::vector<KernelPart> parts = parts_of(examples, round);
    // All Gram matrices and their sum together take the memory that the limit stands for.
    const std::vector<Index> rows =
        rows_within_limit(examples, std::lround(*samples / std::sqrt(parts.size() + 1)), round);
    std::vector<Array<float>> grams;
    grams.reserve(parts.size());
    for (const KernelPart& part : parts)
      grams.push_back(gram_matrix(part.vectors.select(rows).matrix<float>(), part.kernel, round));

    std::vector<Machine> machines;
    bool settled = false;
    for (int number = 0;; ++number) {
      round.progress(number, 0);
      Array<float> sum({std::ssize(rows), std::ssize(rows)}, 0);
      for (std::size_t m = 0; m < parts.size(); ++m)
        add_scaled(parts[m].weight, grams[m].values(), sum.values());
      machines = fit_against_rest(examples, rows, sum.matrix(), *c,
                                  {*tolerance, *max_epochs, round.seed}, round);
      if (settled || number == *max_iterations) break;
      std::vector<double> norms(parts.size());
      round.parallel_for(std::ssize(parts),
                         [&](Index m) { norms[m] = squared_norm(machines, grams[m].matrix()); });
      settled = reweigh(parts, std::move(norms), *norm) < weight_tolerance;
    }
    std::string weights = "kernel weights";
    for (const KernelPart& part : parts)
      weights += message(" ", std::round(part.weight * 100) / 100);
    round.conclude(check_convergence(machines, round) && settled, weights);
    return state_of(parts, machines, examples.members.cols, false);
  }
};

FOVEA_NODE(Mkl);

}  // namespace
}  // namespace fovea
