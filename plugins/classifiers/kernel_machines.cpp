#include "classifiers/kernel_machines.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "common/products.hpp"
#include "common/vectors.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

/// A score is the class's wins less half of its contests. The margins add less than a third, to
/// break ties.
void count_votes(std::span<const float> margins, std::span<float> out) {
  std::vector<float> sums(out.size());
  std::fill(out.begin(), out.end(), -static_cast<float>(out.size() - 1) / 2);
  const float* margin = margins.data();
  for (std::size_t a = 0; a < out.size(); ++a) {
    for (std::size_t b = a + 1; b < out.size(); ++b, ++margin) {
      ++out[*margin >= 0 ? a : b];
      sums[a] += *margin;
      sums[b] -= *margin;
    }
  }
  for (std::size_t a = 0; a < out.size(); ++a) out[a] += sums[a] / (3 * (std::abs(sums[a]) + 1));
}

}  // namespace

std::vector<Index> rows_within_limit(const Examples& examples, Index most, const Round& round) {
  std::vector<std::vector<Index>> by_class(examples.members.cols + 1);
  Index total = 0;
  Index previous = -1;
  for (const Sample& sample : samples_of(examples)) {
    if (std::exchange(previous, sample.row) == sample.row) continue;
    by_class[sample.label].push_back(sample.row);
    ++total;
  }
  if (total > most)
    round.warn(message("a machine has more examples than 'samples', so it learns from about ", most,
                       " of them"));
  std::vector<Index> rows;
  Random random(round.seed);
  for (std::vector<Index>& own : by_class) {
    random.shuffle(own);
    rows.insert(rows.end(), own.begin(),
                own.begin() + (std::ssize(own) * std::min(most, total) + total - 1) /
                                  std::max<Index>(total, 1));
  }
  std::sort(rows.begin(), rows.end());
  return rows;
}

std::vector<float> picked(std::span<const float> values, std::span<const Index> rows) {
  std::vector<float> some(rows.size());
  std::transform(rows.begin(), rows.end(), some.begin(), [&](Index row) { return values[row]; });
  return some;
}

std::vector<Machine> fit_against_rest(const Examples& examples, const std::vector<Index>& rows,
                                      Matrix<const float> gram, double c, DualOptions options,
                                      const Context& context) {
  std::vector machines(examples.members.cols, Machine{rows});
  context.parallel_for(examples.members.cols, [&](Index label) {
    machines[label].solution =
        solve_with_gram(gram, picked(costs_against_rest(examples, label, c), rows),
                        {options.tolerance, options.max_epochs, mix(options.seed, label)}, context);
  });
  return machines;
}

bool KernelClassifier::check_convergence(const std::vector<Machine>& machines,
                                         const Context& context) {
  const auto failed = std::count_if(machines.begin(), machines.end(), [](const Machine& machine) {
    return !machine.solution.converged;
  });
  if (failed > 0)
    context.warn(message(failed, " of ", machines.size(),
                         " machines did not converge; lower 'c' or raise 'max_epochs'"));
  return failed == 0;
}

Value KernelClassifier::state_of(const std::vector<KernelPart>& all,
                                 const std::vector<Machine>& machines, Index classes, bool pairs) {
  std::vector<int> numbers(all[0].vectors.rows(), -1);
  std::vector<Index> kept;
  std::vector<int> owners;
  std::vector<int> supports;
  std::vector<float> coefficients;
  std::vector<float> biases;
  for (const auto& [rows, solution] : machines) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (solution.coefficients[i] == 0) continue;
      if (numbers[rows[i]] < 0) {
        numbers[rows[i]] = static_cast<int>(kept.size());
        kept.push_back(rows[i]);
      }
      owners.push_back(static_cast<int>(biases.size()));
      supports.push_back(numbers[rows[i]]);
      coefficients.push_back(solution.coefficients[i]);
    }
    biases.push_back(solution.bias);
  }
  std::vector<Field> fields{{"classes", Tensor::scalar(classes)},
                            {"pairs", Tensor::scalar<std::uint8_t>(pairs ? 1 : 0)},
                            {"owners", Tensor::of(std::move(owners))},
                            {"supports", Tensor::of(std::move(supports))},
                            {"coefficients", Tensor::of(std::move(coefficients))},
                            {"biases", Tensor::of(std::move(biases))}};
  for (std::size_t i = 0; i < all.size(); ++i) {
    fields.insert(fields.end(), {{message("vectors.", i), all[i].vectors.select(kept)},
                                 {message("kernel.", i), Tensor::of<int>({all[i].kernel.kind})},
                                 {message("scale.", i), Tensor::scalar(all[i].kernel.scale)},
                                 {message("weight.", i), Tensor::scalar(all[i].weight)}});
  }
  return {"classifier.kernel_machines/1", std::move(fields)};
}

void KernelClassifier::restore(const Value& state) {
  const Index support_count = state["vectors.0"].rows();
  for (int i = 0; state.find(message("vectors.", i)); ++i) {
    const int number =
        expect_indices(state, message("kernel.", i), 1, Kernel::rbf + 1).value<int>();
    parts_.push_back(
        {{static_cast<Kernel::Kind>(number), state[message("scale.", i)].value<float>()},
         expect(state, message("vectors.", i), {DType::f32}, {support_count, any_size}),
         state[message("weight.", i)].value<float>()});
    length += parts_.back().vectors.cols();
  }
  class_count = state["classes"].value<Index>();
  if (class_count < 1 || class_count > 1 << 24)
    throw Error("it cannot have ", class_count, " classes");
  pairs_ = state["pairs"].value<std::uint8_t>() != 0;
  biases_ = expect(state, "biases", {DType::f32},
                   {pairs_ ? class_count * (class_count - 1) / 2 : class_count});
  coefficients_ = expect(state, "coefficients", {DType::f32}, {any_size});
  owners_ = expect_indices(state, "owners", coefficients_.size(), biases_.size());
  supports_ = expect_indices(state, "supports", coefficients_.size(), support_count);
}

void KernelClassifier::score(Matrix<const float> rows, Matrix<float> out) const {
  const Shape shape{rows.rows, parts_[0].vectors.rows()};
  Array<float> similarities(shape, 0);
  Array<float> own(shape);
  Index first = 0;
  for (const auto& [kernel, stored, weight] : parts_) {
    const Tensor part =
        columns_of(rows, std::exchange(first, first + stored.cols()), stored.cols());
    kernel.check(part.matrix<float>());
    kernel(part.matrix<float>(), stored.matrix<float>(), own.matrix());
    add_scaled(weight, own.values(), similarities.values());
  }
  const auto owners = owners_.values<int>();
  const auto supports = supports_.values<int>();
  const auto coefficients = coefficients_.values<float>();
  for (Index row = 0; row < rows.rows; ++row) {
    std::vector margins(biases_.values<float>().begin(), biases_.values<float>().end());
    const std::span<float> similar = similarities.matrix().row(row);
    for (std::size_t i = 0; i < owners.size(); ++i)
      margins[owners[i]] += coefficients[i] * similar[supports[i]];
    if (pairs_)
      count_votes(margins, out.row(row));
    else
      std::copy(margins.begin(), margins.end(), &out(row, 0));
  }
}

}  // namespace fovea
