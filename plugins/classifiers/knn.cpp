#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "common/classifier.hpp"
#include "common/neighbours.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// Small enough never to outweigh a vote.
constexpr float tie_break = 1e-4F;

/// The rows of `tensor` whose weight is above zero.
Tensor rows_that_count(const Tensor& tensor, std::span<const float> weights) {
  std::vector<Index> kept;
  for (Index row = 0; row < tensor.rows(); ++row) {
    if (weights[row] > 0) kept.push_back(row);
  }
  return std::ssize(kept) == tensor.rows() ? tensor : tensor.select(kept);
}

struct Knn : Classifier {
  static constexpr About about{
      "classifier.knn",
      "A vote of the k nearest training vectors. Scores are shares of the vote, and the nearer "
      "neighbour breaks a tie. The model holds every training vector.",
      96};

  Param<int> k{this, "k", 5, "The number of neighbours.", {1, 1000}};
  Param<std::string> metric{this, "metric", "l2",
                            "The distance: l1 sums absolute differences, l2 squared ones.",
                            one_of({"l1", "l2"})};

  Value train(const Examples& examples, const Round& round) const override {
    const Tensor kept = rows_that_count(round.rows["vectors"], examples.weights);
    if (kept.rows() < *k)
      throw Error("'k' is ", *k, " and there are only ", kept.rows(), " examples; lower 'k'");
    round.conclude(true, "it keeps the examples");
    return {
        "classifier.knn/1",
        {{"vectors", kept},
         {"members", rows_that_count(round.rows["members"], examples.weights)},
         {"weights",
          rows_that_count(Tensor::of(std::vector(examples.weights.begin(), examples.weights.end())),
                          examples.weights)}}};
  }

  void restore(const Value& state) override {
    const Tensor stored = expect(state, "vectors", {DType::f32}, {any_size, any_size});
    members = expect(state, "members", {DType::u8}, {stored.rows(), any_size});
    weights = expect(state, "weights", {DType::f32}, {stored.rows()});
    search = NeighbourSearch(stored, *metric == "l1" ? Metric::l1 : Metric::l2);
    length = stored.cols();
    class_count = members.cols();
  }

  void vote(const std::vector<Index>& neighbours, std::span<float> out) const {
    const auto classes = members.matrix<std::uint8_t>();
    const auto weight = weights.values<float>();
    float total = 0;
    for (const Index row : neighbours) total += weight[row];
    std::fill(out.begin(), out.end(), 0);
    float bonus = tie_break;
    for (const Index row : neighbours) {
      for_each_class(classes.row(row), [&](int c) {
        out[c] += (1 - tie_break) * weight[row] / total + (out[c] == 0 ? bonus : 0);
      });
      bonus -= tie_break / static_cast<float>(neighbours.size());
    }
  }

  void score(Matrix<const float> rows, Matrix<float> out) const override {
    const auto found = search.nearest(rows, *k);
    for (Index row = 0; row < rows.rows; ++row) vote(found[row], out.row(row));
  }

  NeighbourSearch search;
  Tensor members;
  Tensor weights;
};

FOVEA_NODE(Knn);

}  // namespace
}  // namespace fovea
