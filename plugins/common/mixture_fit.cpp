#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "common/kmeans.hpp"
#include "common/mixture.hpp"
#include "common/moments.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

constexpr Index tasks = 16;
constexpr int kmeans_iterations = 5;

/// As a share of the mean variance of the points. It keeps a component from closing on copies of
/// one point.
constexpr float least_variance = 1e-3F;

/// A component that no point belongs to keeps its mean, and gets the floors.
Gaussians maximised(Matrix<const float> old_means, Deviations& sums, Index points,
                    std::span<const float> floors) {
  Array<float> means({old_means.rows, old_means.cols});
  Array<float> variances({old_means.rows, old_means.cols});
  Array<float> priors({old_means.rows});
  for (Index c = 0; c < old_means.rows; ++c) {
    const float count = std::max(sums.counts[c], 1e-3F);
    priors[c] = count / static_cast<float>(points);
    for (Index k = 0; k < old_means.cols; ++k) {
      const float shift = sums.first.matrix()(c, k) / count;
      means.matrix()(c, k) = old_means(c, k) + shift;
      variances.matrix()(c, k) =
          std::max(sums.second.matrix()(c, k) / count - shift * shift, floors[k]);
    }
  }
  return {std::move(means).freeze(), std::move(variances).freeze(), std::move(priors).freeze()};
}

Gaussians from_kmeans(const Tensor& points, std::span<const float> floors,
                      const MixtureOptions& options, const Context& context) {
  // The fewer the components, the more a bad start costs.
  const auto runs = static_cast<int>(std::clamp<Index>(64 / options.components, 1, 10));
  const Tensor centres =
      best_kmeans(points, {options.components, kmeans_iterations, options.seed}, runs, context)
          .centres;
  const std::vector<Index> rows = all_rows(points.rows());
  Deviations sums(points.matrix<float>(), centres.matrix<float>(),
                  std::vector<int>(rows.begin(), rows.end()),
                  nearest_centres(points, centres, context), std::vector<float>(points.rows(), 1));
  return maximised(centres.matrix<float>(), sums, points.rows(), floors);
}

}  // namespace

FittedMixture fit_mixture(const Tensor& points, const MixtureOptions& options,
                          const Context& context) {
  const auto all = points.matrix<float>();
  const Moments spread = moments_of(all);
  const auto typical = static_cast<float>(spread.total_variance() / static_cast<double>(all.cols));
  std::vector<float> floors;
  floors.reserve(spread.variances.size());
  for (const float variance : spread.variances)
    floors.push_back(
        std::max(least_variance * std::max(variance, least_variance * typical), 1e-30F));

  FittedMixture fit{from_kmeans(points, floors, options, context)};
  const Index chunk = (all.rows + tasks - 1) / tasks;
  for (double before = -HUGE_VAL; !fit.converged && fit.iterations < options.iterations;
       ++fit.iterations) {
    context.progress(fit.iterations, options.iterations);
    const Mixture mixture(fit.gaussians);
    const auto means = fit.gaussians.means.matrix<float>();
    std::array<std::optional<Deviations>, tasks> parts;
    std::array<double, tasks> likelihoods{};
    context.parallel_chunks(all.rows, chunk, [&](Index first, Index count) {
      const Shares shares = mixture.shares(all.slice(first, count));
      parts[first / chunk].emplace(all.slice(first, count), means, shares.rows, shares.components,
                                   shares.values);
      likelihoods[first / chunk] = shares.log_likelihood() / static_cast<double>(points.size());
    });
    double likelihood = likelihoods[0];
    for (Index task = 1; task < tasks && parts[task]; ++task) {
      add_scaled(1, parts[task]->counts, parts[0]->counts);
      add_scaled(1, parts[task]->first.values(), parts[0]->first.values());
      add_scaled(1, parts[task]->second.values(), parts[0]->second.values());
      likelihood += likelihoods[task];
    }
    fit.gaussians = maximised(means, *parts[0], all.rows, floors);
    fit.converged = likelihood - std::exchange(before, likelihood) < options.tolerance;
  }
  return fit;
}

}  // namespace fovea
