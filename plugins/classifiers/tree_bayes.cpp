#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "common/classifier.hpp"
#include "common/exponential.hpp"
#include "common/packed_rows.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr Index max_dimension = 10'000;

/// The examples of one class, as a row of bits for each value.
class BitColumns {
 public:
  BitColumns(const Examples& examples, const std::vector<Sample>& samples, double threshold)
      : count_(static_cast<double>(samples.size())),
        bits_(examples.vectors.cols, std::vector<std::uint64_t>((samples.size() + 63) / 64)) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
      weight += samples[i].weight;
      for (Index k = 0; k < examples.vectors.cols; ++k)
        bits_[k][i / 64] |=
            static_cast<std::uint64_t>(examples.vectors(samples[i].row, k) > threshold) << (i % 64);
    }
    for (Index k = 0; k < examples.vectors.cols; ++k) ones_.push_back(both(k, k));
  }

  /// How often the two values are 00, 01, 10 and 11.
  std::array<double, 4> table(Index first, Index second) const {
    const double shared = both(first, second);
    return {count_ - ones_[first] - ones_[second] + shared, ones_[second] - shared,
            ones_[first] - shared, shared};
  }

  /// Mutual information, times the number of examples.
  double information(Index first, Index second) const {
    const auto counts = table(first, second);
    double sum = 0;
    for (int cell = 0; cell < 4; ++cell) {
      if (counts[cell] > 0)
        sum += counts[cell] *
               std::log(counts[cell] * count_ /
                        ((counts[cell] + counts[cell ^ 1]) * (counts[cell] + counts[cell ^ 2])));
    }
    return sum;
  }

  double weight = 0;

 private:
  double both(Index first, Index second) const {
    Index sum = 0;
    for (std::size_t i = 0; i < bits_[first].size(); ++i)
      sum += std::popcount(bits_[first][i] & bits_[second][i]);
    return static_cast<double>(sum);
  }

  double count_;
  std::vector<std::vector<std::uint64_t>> bits_;
  std::vector<double> ones_;
};

/// Prim's spanning tree of the greatest information given the class. The root, 0, is its own
/// parent.
std::vector<int> chow_liu_tree(const std::vector<BitColumns>& classes, Index length,
                               const Context& context) {
  constexpr double joined = -HUGE_VAL;
  std::vector<int> parents(length);
  std::vector<double> links(length, -1);
  for (Index step = 1, newest = 0; step < length; ++step) {
    links[newest] = joined;
    context.parallel_chunks(length, 64, [&](Index first, Index count) {
      for (Index k = first; k < first + count; ++k) {
        if (links[k] == joined) continue;
        double information = 0;
        for (const BitColumns& own : classes) information += own.information(newest, k);
        if (information > links[k])
          std::tie(links[k], parents[k]) = std::pair(information, static_cast<int>(newest));
      }
    });
    newest = std::max_element(links.begin(), links.end()) - links.begin();
  }
  return parents;
}

struct TreeBayes : Classifier {
  static constexpr About about{
      "classifier.tree_bayes",
      "Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997): a Bayesian network in "
      "which each bit depends on the class and on one other bit. Weights count only for the "
      "classes' priors. Scores are log-odds.",
      24};

  Param<double> threshold{this, "threshold", 0.5, "A value above this is a 1, and any other a 0."};
  Param<double> smoothing{this, "smoothing", 1, "Added to each count.", {1e-9, 1e6}};

  /// The log-likelihood is linear in the bits and in their products with their parents. Returns the
  /// constant.
  double fill_factors(const BitColumns& own, std::span<const int> tree,
                      std::span<float> out) const {
    const Index size = std::ssize(tree);
    double constant = std::log(own.weight);
    for (Index k = 0; k < size; ++k) {
      auto counts = own.table(tree[k], k);
      if (k == 0) counts = {counts[0], counts[3], counts[0], counts[3]};
      const auto log_chance = [&](int cell) {
        return std::log((counts[cell] + *smoothing) /
                        (counts[cell] + counts[cell ^ 1] + 2 * *smoothing));
      };
      constant += log_chance(0);
      out[k] += static_cast<float>(log_chance(1) - log_chance(0));
      out[tree[k]] += static_cast<float>(log_chance(2) - log_chance(0));
      out[size + k] =
          static_cast<float>(log_chance(3) - log_chance(2) - log_chance(1) + log_chance(0));
    }
    return constant;
  }

  /// The class after the last is that of examples with none.
  Value train(const Examples& examples, const Round& round) const override {
    const Index size = examples.vectors.cols;
    if (size > max_dimension)
      throw Error("the vectors have ", size, " values, and it takes at most ", max_dimension,
                  "; shorten them");
    std::vector<std::vector<Sample>> by_class(examples.members.cols + 1);
    for (const Sample& sample : samples_of(examples)) by_class[sample.label].push_back(sample);
    std::vector<BitColumns> classes;
    classes.reserve(by_class.size());
    for (const auto& samples : by_class) classes.emplace_back(examples, samples, *threshold);
    std::vector<int> tree = chow_liu_tree(classes, size, round);
    Array<float> all_factors({std::ssize(classes), 2 * size}, 0);
    std::vector<float> all_constants(classes.size());
    for (Index c = 0; c < std::ssize(classes); ++c)
      all_constants[c] = static_cast<float>(std::max<double>(
          impossible, fill_factors(classes[c], tree, all_factors.matrix().row(c))));
    round.conclude(true, "solved directly");
    return {"classifier.tree_bayes/1",
            {{"parents", Tensor::of(std::move(tree))},
             {"factors", std::move(all_factors).freeze()},
             {"constants", Tensor::of(std::move(all_constants))}}};
  }

  void restore(const Value& state) override {
    length = state["parents"].rows();
    parents = expect_indices(state, "parents", length, length);
    constants = expect(state, "constants", {DType::f32}, {any_size});
    if (constants.size() < 2) throw Error("it has no class");
    class_count = constants.size() - 1;
    factors = PackedRows(
        expect(state, "factors", {DType::f32}, {constants.size(), 2 * length}).matrix<float>());
  }

  void score(Matrix<const float> rows, Matrix<float> out) const override {
    Array<float> terms({rows.rows, 2 * length});
    const auto tree = parents.values<int>();
    for (Index row = 0; row < rows.rows; ++row) {
      const std::span<float> own = terms.matrix().row(row);
      for (Index k = 0; k < length; ++k) own[k] = rows(row, k) > *threshold ? 1 : 0;
      for (Index k = 0; k < length; ++k) own[length + k] = own[k] * own[tree[k]];
    }
    Array<float> joint({rows.rows, constants.size()});
    factors.products(terms.matrix(), joint.matrix(), constants.values<float>());
    for (Index row = 0; row < rows.rows; ++row) {
      to_log_odds(joint.matrix().row(row));
      std::copy_n(&joint.matrix()(row, 0), class_count, &out(row, 0));
    }
  }

  Tensor parents;
  Tensor constants;
  PackedRows factors;
};

FOVEA_NODE(TreeBayes);

}  // namespace
}  // namespace fovea
