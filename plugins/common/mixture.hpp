// Mixtures of Gaussians with diagonal covariances.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "common/packed_rows.hpp"
#include "fovea/coding.hpp"
#include "fovea/context.hpp"

namespace fovea {

/// The posteriors that are at least 1e-4 of a point's greatest, by point.
struct Shares {
  std::vector<int> rows;
  std::vector<int> components;
  std::vector<float> values;
  std::vector<int> likeliest;        ///< for each point
  std::vector<float> log_densities;  ///< likewise

  double log_likelihood() const {
    return std::accumulate(log_densities.begin(), log_densities.end(), 0.0);
  }
};

class Mixture {
 public:
  Mixture() = default;
  /// Throws unless the variances and priors are above 0.
  explicit Mixture(const Gaussians& gaussians);

  Shares shares(Matrix<const float> points) const;

 private:
  std::vector<float> centre_;  ///< is taken from each point, so that few digits cancel
  PackedRows terms_;           ///< the factors of x and x^2 in each log-density
  std::vector<float> constants_;
};

/// For each component, sums over points weighted by their shares.
struct Deviations {
  Deviations(Matrix<const float> points, Matrix<const float> means, std::span<const int> rows,
             std::span<const int> components, std::span<const float> shares);

  std::vector<float> counts;
  Array<float> first;   ///< of x - mean
  Array<float> second;  ///< of (x - mean)^2
};

struct MixtureOptions {
  Index components = 0;
  int iterations = 30;      ///< at most
  double tolerance = 1e-3;  ///< on the gain in log-likelihood for each value
  std::uint64_t seed = 0;
};

struct FittedMixture {
  Gaussians gaussians;
  int iterations = 0;
  bool converged = false;
};

/// Expectation-maximisation from a short run of k-means.
FittedMixture fit_mixture(const Tensor& points, const MixtureOptions& options,
                          const Context& context = {});

}  // namespace fovea
