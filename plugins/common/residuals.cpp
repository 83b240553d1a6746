#include "common/residuals.hpp"

#include <cmath>
#include <vector>

#include "common/exponential.hpp"
#include "common/mixture.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"

namespace fovea {

std::vector<float> vlad(const Assigned& assigned, float power, bool each_word) {
  const Tensor descriptors = as_floats(assigned.features.magnitudes());
  const auto points = descriptors.matrix<float>();
  const auto centres = assigned.centres.matrix<float>();
  require_length(descriptors, centres.cols);
  std::vector<float> vector(assigned.centres.size());
  const Matrix<float> sums{vector.data(), centres.rows, centres.cols};
  std::vector<float> counts(centres.rows);
  Index row = 0;
  for (const int word : assigned.ids.values<int>()) {
    add_scaled(1, points.row(row++), sums.row(word));
    ++counts[word];
  }
  for (Index word = 0; word < centres.rows; ++word) {
    add_scaled(-counts[word], centres.row(word), sums.row(word));
    signed_power(sums.row(word), power);
    if (each_word) normalise_l2(sums.row(word));
  }
  normalise_l2(vector);
  return vector;
}

std::vector<float> fisher_vector(const Posteriors& posteriors, bool improved) {
  const Gaussians& mixture = posteriors.mixture;
  const Tensor points = as_floats(posteriors.features.magnitudes());
  Deviations sums(points.matrix<float>(), mixture.means.matrix<float>(),
                  posteriors.rows.values<int>(), posteriors.components.values<int>(),
                  posteriors.shares.values<float>());
  const auto variances = mixture.variances.matrix<float>();
  const Index half = mixture.means.size();
  std::vector<float> vector(2 * half);
  for (Index c = 0; c < variances.rows; ++c) {
    const float count = sums.counts[c];
    if (count == 0) continue;
    const float scale =
        1 / (static_cast<float>(points.rows()) * std::sqrt(mixture.priors.values<float>()[c]));
    for (Index at = c * variances.cols; at < (c + 1) * variances.cols; ++at) {
      vector[at] = scale * sums.first[at] / std::sqrt(variances.data[at]);
      vector[half + at] = scale * std::sqrt(0.5F) * (sums.second[at] / variances.data[at] - count);
    }
  }
  if (improved) {
    signed_power(vector, 0.5);
    normalise_l2(vector);
  }
  return vector;
}

}  // namespace fovea
