// Dense layers with rectifiers between them and cross-entropy at the end. With one layer, this is
// softmax regression.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "common/classifier.hpp"
#include "common/packed_rows.hpp"

namespace fovea {

/// All that does not change while a network is trained.
struct Architecture {
  /// Inputs are centered, multiplied by `gains` if there are any, and scaled so that their
  /// variances sum to `total_variance`.
  static Architecture for_examples(const Examples& examples, const std::vector<int>& hidden,
                                   double total_variance, std::vector<float> gains = {});

  /// Parameters are end to end. For each layer they hold a row of weights for each input, then the
  /// biases.
  Index parameter_count() const;
  template <class T>
  Matrix<T> layer_in(std::span<T> parameters, std::size_t layer) const {
    T* start = parameters.data();
    for (std::size_t i = 0; i < layer; ++i) start += (sizes[i] + 1) * sizes[i + 1];
    return {start, sizes[layer] + 1, sizes[layer + 1]};
  }
  std::size_t layers() const { return sizes.size() - 1; }

  /// These rows, centred and scaled.
  Array<float> inputs(Matrix<const float> vectors, std::span<const Index> rows) const;

  Value state(std::vector<float> parameters) const;

  std::vector<Index> sizes;  ///< from the input's length to the number of classes
  std::vector<float> mean;
  float scale = 1;
  bool exclusive = true;  ///< one softmax over the classes, or else a sigmoid for each
  /// Empty, or a factor for each input. `state` folds them into the first layer's weights.
  std::vector<float> gains{};
};

/// Refers to the architecture and the parameters.
class Layers {
 public:
  Layers(const Architecture& architecture, std::span<const float> parameters);

  void probabilities(Matrix<const float> vectors, Matrix<float> out) const;

  /// Returns the weighted loss of these examples, and adds its gradient.
  double add_gradient(const Examples& examples, std::span<const Index> rows,
                      std::span<float> gradient) const;

 private:
  /// The inputs of each layer, and then the logits.
  std::vector<Array<float>> forward(Matrix<const float> vectors, std::span<const Index> rows) const;

  const Architecture& architecture_;
  std::span<const float> parameters_;
  std::vector<PackedRows> packed_;
};

/// A classifier whose state is that of `Architecture::state`.
struct LayeredClassifier : Classifier {
  void restore(const Value& state) final;
  void score(Matrix<const float> rows, Matrix<float> out) const final {
    layers->probabilities(rows, out);
  }

  Architecture architecture;
  Tensor parameters;
  std::unique_ptr<Layers> layers;
};

}  // namespace fovea
