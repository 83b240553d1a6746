#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "common/classifier.hpp"
#include "common/mining_params.hpp"
#include "common/products.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr const char* state_type = "classifier.mined_svm/1";

struct MinedSvm : ClassifierPorts {
  static constexpr About about{
      "classifier.mined_svm",
      "A linear SVM for each class, for regions: of the many negatives it keeps only the hard "
      "ones, over several passes. Scores are margins."};

  MiningParams mining{this, 1};

  Miner miner(Index classes) const { return {classes, classes * length, mining.options()}; }

  /// The cache is sized by the vectors' length, which a few items tell.
  Pass first_pass() const override { return {.items = 10}; }

  Array<float> margins(Matrix<const float> rows) const {
    Array<float> out({rows.rows, std::ssize(biases)});
    if (rows.rows > 0 && rows.cols != length)
      throw Error("the vectors have ", rows.cols, " values, and the classifier was fitted on ",
                  length);
    dot_products(rows, {weights.data(), std::ssize(biases), length}, out.matrix());
    for (Index row = 0; row < rows.rows; ++row) add_scaled(1, biases, out.matrix().row(row));
    return out;
  }

  Rows collect(const Item& item) const override {
    const Vectors given = finite_vectors(item);
    const auto all = given.matrix();
    if (length == 0) return {{"length", Tensor::scalar(all.cols)}};
    const Labels truth = labels_for(item, given);
    Array<float> scored = margins(all);
    const Index classes = std::ssize(item.classes());
    const Miner shared = miner(classes);
    Random random(item.seed());
    Rows rows;
    for (int c = 0; c < classes; ++c) {
      std::vector<Index> positives;
      std::vector<Miner::Candidate> negatives;
      for (Index row = 0; row < all.rows; ++row) {
        const auto own = truth.row(row);
        if (truth.ignored.values<std::uint8_t>()[row] != 0) continue;
        if (std::count(own.begin(), own.end(), c) > 0)
          positives.push_back(row);
        else
          negatives.push_back(
              {biases.empty() ? static_cast<float>(random.uniform()) : scored.matrix()(row, c),
               row});
      }
      shared.offer(rows, c, length, positives, std::move(negatives),
                   [&](Index row, float* out) { std::copy_n(&all(row, 0), length, out); });
    }
    return rows;
  }

  Fit update(const Round& round) const override {
    const Index classes = std::ssize(round.classes());
    if (length > 0)
      return miner(classes).update(round, round.number - 2, state_type,
                                   {{"length", Tensor::scalar(length)}});
    const auto lengths = round.rows["length"].values<Index>();
    const Index longest = *std::max_element(lengths.begin(), lengths.end());
    if (longest == 0) throw Error("the vectors are empty");
    return {Value(state_type, {{"length", Tensor::scalar(longest)}}),
            Miner(classes, classes * longest, mining.options()).pass()};
  }

  void restore(const Value& state) override {
    length = state["length"].value<Index>();
    for (const LinearModel& model : Miner::models_in(state)) {
      const auto values = model.weights.reshaped({length}).values<float>();
      weights.insert(weights.end(), values.begin(), values.end());
      biases.push_back(model.bias);
    }
  }

  void process(Item& item) const override {
    const Vectors given = finite_vectors(item);
    item.set(scores, {margins(given.matrix()).freeze(), given.regions});
  }

  Index length = 0;
  std::vector<float> weights;
  std::vector<float> biases;
};

FOVEA_NODE(MinedSvm);

}  // namespace
}  // namespace fovea
