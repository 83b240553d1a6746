#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/classifier.hpp"
#include "common/exponential.hpp"
#include "common/moments.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// log p(x | class) = constant + factors . x or, with means, constant + factors . (x - means)^2
struct Density {
  std::vector<float> factors;
  std::vector<float> means{};
  double constant = 0;
};

Density gaussian(Moments moments, double added_variance) {
  Density density{{}, std::move(moments.means)};
  for (const float variance : moments.variances) {
    density.factors.push_back(static_cast<float>(-0.5 / (variance + added_variance)));
    density.constant -= std::log(variance + added_variance) / 2;
  }
  return density;
}

Density multinomial(const std::vector<float>& means, double examples, double smoothing) {
  const double total = examples * std::accumulate(means.begin(), means.end(), 0.0) +
                       smoothing * static_cast<double>(means.size());
  Density density;
  for (const float mean : means)
    density.factors.push_back(static_cast<float>(std::log((examples * mean + smoothing) / total)));
  return density;
}

Density bernoulli(const std::vector<float>& means, double examples, double smoothing) {
  Density density;
  for (const float mean : means) {
    const double chance = (examples * mean + smoothing) / (examples + 2 * smoothing);
    density.factors.push_back(static_cast<float>(std::log(chance / (1 - chance))));
    density.constant += std::log(1 - chance);
  }
  return density;
}

struct NaiveBayes : Classifier {
  static constexpr About about{
      "classifier.naive_bayes",
      "Takes the values of a vector as independent within a class. Scores are log-odds.", 24};

  Param<std::string> density{
      this, "density", "gaussian",
      "gaussian for any values, multinomial for counts, bernoulli for whether "
      "a value is above 'threshold'.",
      one_of({"gaussian", "multinomial", "bernoulli"})};
  Param<double> smoothing{this,
                          "smoothing",
                          1,
                          "Added to each count. For gaussian, this percentage of the mean variance "
                          "is added to each variance.",
                          {1e-9, 1e6}};
  Param<double> threshold{this, "threshold", 0, "For bernoulli."};

  /// `bits` holds the result if it is a copy.
  Matrix<const float> observed(Matrix<const float> rows, std::vector<float>& bits) const {
    const std::span values(rows.data, rows.rows * rows.cols);
    if (*density == "multinomial") require_not_negative(values, "the multinomial model");
    if (*density != "bernoulli") return rows;
    for (const float value : values) bits.push_back(value > *threshold ? 1 : 0);
    return {bits.data(), rows.rows, rows.cols};
  }

  Value train(const Examples& examples, const Round& round) const override {
    std::vector<float> bits;
    const auto rows = observed(examples.vectors, bits);
    const double added_variance =
        std::max(*smoothing / 100 * moments_of(rows, examples.weights).total_variance() /
                     static_cast<double>(rows.cols),
                 1e-30);
    // With several labels an image, each class also gets a density of the examples that lack it.
    const Index classes = examples.members.cols;
    const Index sides = is_single_label(examples) ? 1 : 2;
    Array<float> all_factors({sides, classes, rows.cols});
    Array<float> all_means({sides, classes, *density == "gaussian" ? rows.cols : 0});
    Array<float> all_constants({sides, classes});
    const auto members = rows_by_class(examples);
    round.parallel_for(sides * classes, [&](Index i) {
      std::vector<Index> chosen = i < classes ? members[i] : all_rows(rows.rows);
      if (i >= classes)
        std::erase_if(chosen, [&](Index row) { return examples.members(row, i - classes) != 0; });
      const Moments moments = moments_of(rows, examples.weights, chosen);
      const double count = moments.weight;
      const Density fitted = *density == "gaussian"
                                 ? gaussian(moments, added_variance)
                                 : (*density == "bernoulli" ? bernoulli : multinomial)(
                                       moments.means, count, *smoothing);
      std::copy(fitted.factors.begin(), fitted.factors.end(), &all_factors[i * rows.cols]);
      std::copy(fitted.means.begin(), fitted.means.end(),
                all_means.data() + i * std::ssize(fitted.means));
      all_constants[i] =
          count > 0 ? static_cast<float>(fitted.constant + std::log(count)) : impossible;
    });
    round.conclude(true, "solved directly");
    return {"classifier.naive_bayes/1",
            {{"factors", std::move(all_factors).freeze()},
             {"means", std::move(all_means).freeze()},
             {"constants", std::move(all_constants).freeze()}}};
  }

  void restore(const Value& state) override {
    const Shape shape =
        expect(state, "factors", {DType::f32}, {any_size, any_size, any_size}).shape();
    if (shape[0] < 1 || shape[0] > 2 || shape[1] < 1)
      throw Error("its densities are not one or two for each class");
    class_count = shape[1];
    length = shape[2];
    factors = state["factors"].reshaped({shape[0] * class_count, length});
    means = expect(state, "means", {DType::f32},
                   {shape[0], class_count, *density == "gaussian" ? length : 0});
    constants = expect(state, "constants", {DType::f32}, {shape[0], class_count});
  }

  void score(Matrix<const float> given, Matrix<float> out) const override {
    std::vector<float> bits;
    const auto rows = observed(given, bits);
    const auto factor = factors.matrix<float>();
    const auto constant = constants.values<float>();
    const Matrix<const float> mean{means.values<float>().data(), factor.rows, means.shape()[2]};
    std::vector<float> joint(factor.rows);
    for (Index row = 0; row < rows.rows; ++row) {
      for (Index i = 0; i < factor.rows; ++i) {
        const float sum = mean.cols > 0
                              ? weighted_squared_distance(rows.row(row), mean.row(i), factor.row(i))
                              : dot(rows.row(row), factor.row(i));
        joint[i] = std::max(impossible, constant[i] + sum);
      }
      if (factors.rows() == class_count)
        to_log_odds(joint);
      else
        add_scaled(-1, std::span(joint).last(class_count), joint);
      std::copy_n(joint.begin(), class_count, &out(row, 0));
    }
  }

  Tensor factors;
  Tensor means;
  Tensor constants;
};

FOVEA_NODE(NaiveBayes);

}  // namespace
}  // namespace fovea
