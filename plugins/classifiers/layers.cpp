#include "classifiers/layers.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "common/exponential.hpp"
#include "common/moments.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

/// Returns the weighted cross-entropy of these examples, and leaves its derivatives in place of
/// their logits.
double cross_entropy(Matrix<float> logits, const Examples& examples, std::span<const Index> rows,
                     bool exclusive) {
  std::vector<float> losses(rows.size());
  double loss = 0;
  for (Index i = 0; i < logits.rows; ++i) {
    for_each_class(examples.members.row(rows[i]),
                   [&](int c) { loss -= examples.weights[rows[i]] * logits(i, c); });
  }
  if (exclusive) {
    softmax_rows(logits, losses);
  } else {
    for (Index i = 0; i < logits.rows; ++i) {
      for (const float logit : logits.row(i))
        losses[i] += std::max(logit, 0.0F) + std::log1p(std::exp(-std::abs(logit)));
      to_probabilities(logits.row(i), false);
    }
  }
  for (Index i = 0; i < logits.rows; ++i) {
    const float weight = examples.weights[rows[i]];
    const auto members = examples.members.row(rows[i]);
    loss += weight * losses[i];
    for (Index c = 0; c < logits.cols; ++c) logits(i, c) = weight * (logits(i, c) - members[c]);
  }
  return loss;
}

}  // namespace

Architecture Architecture::for_examples(const Examples& examples, const std::vector<int>& hidden,
                                        double total_variance, std::vector<float> gains) {
  constexpr Index most_parameters = 1 << 27;
  Moments moments = moments_of(examples.vectors, examples.weights);
  for (std::size_t j = 0; j < gains.size(); ++j) moments.variances[j] *= gains[j] * gains[j];
  const double variance = moments.total_variance();
  Architecture found{
      {examples.vectors.cols},
      std::move(moments.means),
      variance > 1e-30 ? static_cast<float>(std::sqrt(total_variance / variance)) : 1,
      is_single_label(examples),
      std::move(gains)};
  found.sizes.insert(found.sizes.end(), hidden.begin(), hidden.end());
  found.sizes.push_back(examples.members.cols);
  if (found.parameter_count() > most_parameters)
    throw Error("it would have ", found.parameter_count(), " weights, and the limit is ",
                most_parameters, ". Shorten the vectors with vector.pca");
  return found;
}

Index Architecture::parameter_count() const {
  Index count = 0;
  for (std::size_t layer = 0; layer < layers(); ++layer)
    count += (sizes[layer] + 1) * sizes[layer + 1];
  return count;
}

Array<float> Architecture::inputs(Matrix<const float> vectors, std::span<const Index> rows) const {
  Array<float> centred({std::ssize(rows), vectors.cols});
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const std::span<float> row = centred.matrix().row(i);
    centre_and_scale(vectors.row(rows[i]), mean, scale, row);
    for (std::size_t j = 0; j < gains.size(); ++j) row[j] *= gains[j];
  }
  return centred;
}

Value Architecture::state(std::vector<float> parameters) const {
  for (Index j = 0; j < std::ssize(gains); ++j) {
    for (float& weight : layer_in(std::span(parameters), 0).row(j)) weight *= gains[j];
  }
  if (!all_finite(parameters)) throw Error("the weights grew without bound");
  return {"classifier.layers/1",
          {{"sizes", Tensor::of(sizes)},
           {"mean", Tensor::of(mean)},
           {"scale", Tensor::scalar(scale)},
           {"exclusive", Tensor::scalar<std::uint8_t>(exclusive ? 1 : 0)},
           {"parameters", Tensor::of(std::move(parameters))}}};
}

void LayeredClassifier::restore(const Value& state) {
  const auto sizes = state["sizes"].values<Index>();
  if (sizes.size() < 2 || sizes.size() > 1000 ||
      std::any_of(sizes.begin(), sizes.end(),
                  [](Index size) { return size < 1 || size > 1 << 26; }))
    throw Error("the sizes of its layers are out of range");
  length = sizes.front();
  class_count = sizes.back();
  const auto mean = expect(state, "mean", {DType::f32}, {length}).values<float>();
  architecture = {{sizes.begin(), sizes.end()},
                  {mean.begin(), mean.end()},
                  state["scale"].value<float>(),
                  state["exclusive"].value<std::uint8_t>() != 0};
  parameters = expect(state, "parameters", {DType::f32}, {architecture.parameter_count()});
  layers = std::make_unique<Layers>(architecture, parameters.values<float>());
}

Layers::Layers(const Architecture& architecture, std::span<const float> parameters)
    : architecture_(architecture), parameters_(parameters) {
  for (std::size_t layer = 0; layer < architecture.layers(); ++layer)
    packed_.emplace_back(
        transposed(architecture.layer_in(parameters, layer).slice(0, architecture.sizes[layer])));
}

std::vector<Array<float>> Layers::forward(Matrix<const float> vectors,
                                          std::span<const Index> rows) const {
  std::vector<Array<float>> values;
  values.push_back(architecture_.inputs(vectors, rows));
  for (std::size_t layer = 0; layer < packed_.size(); ++layer) {
    const auto own = architecture_.layer_in(parameters_, layer);
    Array<float> sums({std::ssize(rows), own.cols});
    packed_[layer].products(values.back().matrix(), sums.matrix(), own.row(own.rows - 1));
    if (layer + 1 < packed_.size()) {
      for (float& sum : sums.values()) sum = std::max(sum, 0.0F);
    }
    values.push_back(std::move(sums));
  }
  return values;
}

void Layers::probabilities(Matrix<const float> vectors, Matrix<float> out) const {
  std::copy_n(forward(vectors, all_rows(vectors.rows)).back().data(), out.rows * out.cols,
              out.data);
  for (Index row = 0; row < out.rows; ++row)
    to_probabilities(out.row(row), architecture_.exclusive);
}

double Layers::add_gradient(const Examples& examples, std::span<const Index> rows,
                            std::span<float> gradient) const {
  std::vector<Array<float>> values = forward(examples.vectors, rows);
  Array<float> slopes = std::move(values.back());
  const double loss = cross_entropy(slopes.matrix(), examples, rows, architecture_.exclusive);
  const std::vector<float> ones(rows.size(), 1);
  for (std::size_t layer = packed_.size(); layer-- > 0;) {
    const Index inputs = architecture_.sizes[layer];
    const Matrix<float> own = architecture_.layer_in(gradient, layer);
    const PackedRows by_unit(transposed(slopes.matrix()));
    by_unit.add_products(transposed(values[layer].matrix()), own.slice(0, inputs));
    by_unit.add_products(Matrix<const float>{ones.data(), 1, std::ssize(rows)},
                         own.slice(inputs, 1));
    if (layer == 0) break;
    Array<float> earlier({std::ssize(rows), inputs});
    PackedRows(architecture_.layer_in(parameters_, layer).slice(0, inputs))
        .products(slopes.matrix(), earlier.matrix());
    for (Index k = 0; k < std::ssize(rows) * inputs; ++k)
      earlier[k] = values[layer][k] > 0 ? earlier[k] : 0;
    slopes = std::move(earlier);
  }
  return loss;
}

}  // namespace fovea
