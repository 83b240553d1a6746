#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "common/classifier.hpp"
#include "common/moments.hpp"
#include "common/packed_rows.hpp"
#include "common/pca.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct SemanticSpace : Classifier {
  static constexpr About about{"classifier.semantic_space",
                               "Factors the table of images by visual words and labels, so that "
                               "both lie in one latent space (Hare et al., 2006). A new image is "
                               "placed by its words alone. Scores are cosines with the labels.",
                               24};

  Param<int> size{this, "size", 100, "The most dimensions of the space.", {1, 4096}};
  Param<double> label_weight{this,
                             "label_weight",
                             1,
                             "The labels' spread in the table, as a multiple of the words'.",
                             {0.001, 1000}};

  Value train(const Examples& examples, const Round& round) const override {
    std::vector<Index> kept = all_rows(examples.vectors.rows);
    std::erase_if(kept, [&](Index row) { return examples.weights[row] <= 0; });
    const Tensor words = round.rows["vectors"].select(kept);
    const Tensor members = as_floats(round.rows["members"].select(kept));
    const double ratio = moments_of(words.matrix<float>()).total_variance() /
                         moments_of(members.matrix<float>()).total_variance();
    Array<float> scaled(members.shape(), 0);
    add_scaled(static_cast<float>(*label_weight * std::sqrt(ratio)), members.values<float>(),
               scaled.values());
    const Pca space = principal_components(
        concatenate({{words}, {std::move(scaled).freeze()}}).matrix(), *size, round.seed, round);
    round.conclude(true, message(space.axes.rows(), " dimensions"));
    return {"classifier.semantic_space/1",
            {{"mean", space.mean.slice(0, words.cols())},
             {"words", columns_of(space.axes.matrix<float>(), 0, words.cols())},
             {"labels", columns_of(space.axes.matrix<float>(), words.cols(), members.cols())}}};
  }

  void restore(const Value& state) override {
    const auto mean = expect(state, "mean", {DType::f32}, {any_size}).values<float>();
    length = std::ssize(mean);
    const auto words = expect(state, "words", {DType::f32}, {any_size, length}).matrix<float>();
    const auto places =
        expect(state, "labels", {DType::f32}, {words.rows, any_size}).matrix<float>();
    class_count = places.cols;
    Array<float> directions({class_count, words.rows});
    for (Index c = 0; c < class_count; ++c) {
      for (Index k = 0; k < words.rows; ++k) directions.matrix()(c, k) = places(k, c);
      normalise_l2(directions.matrix().row(c));
    }
    for (Index k = 0; k < words.rows; ++k) origin.push_back(-dot(words.row(k), mean));
    to_space = PackedRows(words);
    to_labels = PackedRows(directions.matrix());
  }

  void score(Matrix<const float> rows, Matrix<float> out) const override {
    Array<float> places({rows.rows, std::ssize(origin)});
    to_space.products(rows, places.matrix(), origin);
    for (Index row = 0; row < rows.rows; ++row) normalise_l2(places.matrix().row(row));
    to_labels.products(places.matrix(), out);
  }

  std::vector<float> origin;
  PackedRows to_space;
  PackedRows to_labels;
};

FOVEA_NODE(SemanticSpace);

}  // namespace
}  // namespace fovea
