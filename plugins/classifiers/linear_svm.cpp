#include "common/classifier.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"
#include "common/weight_pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct LinearSvmNode : Classifier {
  static constexpr About about{"classifier.linear_svm",
                               "A linear support vector machine for each class against the rest. "
                               "Scores are margins: above 0, the class's own machine says yes.",
                               24};

  Param<double> c{this,
                  "c",
                  1,
                  "The cost of a margin violation; higher fits the training set more tightly.",
                  {1e-9, 1e9}};
  Param<double> tolerance{
      this, "tolerance", 0.1, "Stop when the margins are this near to optimal.", {1e-6, 1}};
  Param<int> max_epochs{
      this, "max_epochs", 1000, "Give up, with a warning, after this many passes.", {.min = 1}};

  Value train(const Examples& examples, const Round& round) const override {
    const LinearSvm svm =
        train_linear_svm(examples, {*c, *tolerance, *max_epochs, round.seed}, round);
    if (svm.unconverged > 0) {
      round.warn(message(svm.unconverged, " of ", svm.biases.size(),
                         " classes did not converge; lower 'c' or raise 'max_epochs'"));
    }
    round.conclude(svm.unconverged == 0,
                   message(svm.biases.size() - svm.unconverged, " of ", svm.biases.size(),
                           " machines within the tolerance"));
    return {"classifier.linear/1", {{"weights", svm.weights}, {"biases", svm.biases}}};
  }

  void restore(const Value& state) override {
    weights = expect(state, "weights", {DType::f32}, {any_size, any_size});
    biases = expect(state, "biases", {DType::f32}, {weights.rows()});
    length = weights.cols();
    class_count = weights.rows();
  }

  void score(Matrix<const float> rows, Matrix<float> out) const override {
    dot_products(rows, weights.matrix<float>(), out);
    for (Index row = 0; row < out.rows; ++row) add_scaled(1, biases.values<float>(), out.row(row));
  }

  Report illustrate(const Item& item) const override {
    return class_templates(weights.matrix<float>(), concatenate(item[vectors]).layout, item);
  }

  Tensor weights;
  Tensor biases;
};

FOVEA_NODE(LinearSvmNode);

}  // namespace
}  // namespace fovea
