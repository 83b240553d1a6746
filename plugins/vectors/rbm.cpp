#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "common/exponential.hpp"
#include "common/packed_rows.hpp"
#include "common/products.hpp"
#include "common/weight_pictures.hpp"
#include "vectors/learnt_map.hpp"

namespace fovea {
namespace {

/// out = sigmoid(offsets + rows x weights)
void activate(const PackedRows& weights, Matrix<const float> rows, std::span<const float> offsets,
              Matrix<float> out) {
  weights.products(rows, out, offsets);
  sigmoids({out.data, out.data + out.rows * out.cols});
}

/// Turns chances into bits. Each random number serves four of them.
void sample(Matrix<const float> chances, Matrix<float> bits, Random& random) {
  const Index size = chances.rows * chances.cols;
  std::vector<std::uint16_t> noise(size + 3);
  for (Index i = 0; i < size; i += 4)
    std::copy_n(std::bit_cast<std::array<std::uint16_t, 4>>(random.next()).begin(), 4, &noise[i]);
  for (Index i = 0; i < size; ++i)
    bits.data[i] = static_cast<float>(noise[i]) + 0.5F < 65536 * chances.data[i] ? 1 : 0;
}

struct Rbm : LearntMap {
  static constexpr About about{
      "vector.rbm",
      "A restricted Boltzmann machine, learnt by persistent contrastive divergence (Tieleman, "
      "2008). It takes values from 0 to 1, and gives the chance that each hidden unit is on.",
      24};

  Param<int> size{this, "size", 256, "Hidden units.", {1, 65536}};
  Param<int> epochs{this, "epochs", 10, "Passes over the examples.", {1, 100'000}};
  Param<int> batch{this, "batch", 64, "Examples in a step, and chains.", {1, 4096}};
  Param<double> learning_rate{this, "learning_rate", 0.05, "The size of a step.", {1e-9, 10}};

  Value learn(Matrix<const float> rows, const Round& round) const override {
    if (std::any_of(rows.data, rows.data + rows.rows * rows.cols,
                    [](float value) { return value < 0 || value > 1; }))
      throw Error("it takes values from 0 to 1, such as those of descriptor.pixels");
    Random random(round.seed);
    Array<float> links({*size, rows.cols});
    for (float& weight : links.values()) weight = static_cast<float>(0.01 * random.normal());
    std::vector<float> visible_biases(rows.cols);
    std::vector<float> hidden_biases(*size);
    const Index chains = std::min<Index>(*batch, rows.rows);
    const auto rate = static_cast<float>(*learning_rate / static_cast<double>(chains));
    // The examples' rows come first, and then the chains'.
    Array<float> visible({2 * chains, rows.cols});
    Array<float> hidden({2 * chains, *size});
    Array<float> chain_states({chains, *size}, 0);
    const Matrix<float> fantasies = visible.matrix().slice(chains, chains);
    std::vector<Index> order = all_rows(rows.rows);
    const Index steps = rows.rows / chains;
    for (Index step = 0; step < steps * *epochs; ++step) {
      round.throw_if_cancelled();
      if (step % steps == 0) {
        round.progress(step / steps, *epochs);
        random.shuffle(order);
      }
      for (Index i = 0; i < chains; ++i)
        std::copy_n(&rows(order[step % steps * chains + i], 0), rows.cols, &visible[i * rows.cols]);
      activate(PackedRows(transposed(links.matrix())), chain_states.matrix(), visible_biases,
               fantasies);
      sample(fantasies, fantasies, random);
      activate(PackedRows(links.matrix()), visible.matrix(), hidden_biases, hidden.matrix());
      sample(hidden.matrix().slice(chains, chains), chain_states.matrix(), random);
      for (Index i = 0; i < 2 * chains; ++i) {
        const float amount = i < chains ? rate : -rate;
        add_scaled(amount, visible.matrix().row(i), visible_biases);
        for (float& chance : hidden.matrix().row(i)) chance *= amount;
        add_scaled(1, hidden.matrix().row(i), hidden_biases);
      }
      PackedRows(transposed(visible.matrix()))
          .add_products(transposed(hidden.matrix()), links.matrix());
    }
    return {"vector.rbm/1",
            {{"weights", std::move(links).freeze()},
             {"hidden_biases", Tensor::of(std::move(hidden_biases))},
             {"visible_biases", Tensor::of(std::move(visible_biases))}}};
  }

  void restore(const Value& state) override {
    weights = expect(state, "weights", {DType::f32}, {any_size, any_size});
    biases = expect(state, "hidden_biases", {DType::f32}, {weights.rows()});
    packed = PackedRows(weights.matrix<float>());
    length = weights.cols();
  }

  Tensor apply(Matrix<const float> rows) const override {
    Array<float> chances({rows.rows, weights.rows()});
    activate(packed, rows, biases.values<float>(), chances.matrix());
    return std::move(chances).freeze();
  }

  Report illustrate(const Item& item) const override {
    std::vector<std::string> numbers(std::min<Index>(weights.rows(), 64));
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = message(i + 1);
    Report report;
    add_weight_pictures(report, "hidden_units", numbers, weights.matrix<float>(),
                        item[input].layout);
    return report;
  }

  Tensor weights;
  Tensor biases;
  PackedRows packed;
};

FOVEA_NODE(Rbm);

}  // namespace
}  // namespace fovea
