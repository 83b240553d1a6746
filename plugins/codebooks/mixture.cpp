#include <utility>

#include "codebooks/codebook.hpp"
#include "common/mixture.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

struct GaussianMixture : Codebook {
  static constexpr About about{
      "codebook.mixture",
      "A mixture of Gaussians with diagonal covariances, which suit descriptors after "
      "descriptor.pca. A descriptor's word is its likeliest component."};

  GaussianMixture() : Codebook(256, 200'000) {}

  Output<Posteriors> posteriors{this, "posteriors",
                                "Each descriptor's share in the components, for encoder.fisher."};
  Param<int> iterations{
      this, "iterations", 30, "The most rounds of expectation-maximisation.", {1, 10'000}};
  Param<double> tolerance{this,
                          "tolerance",
                          1e-4,
                          "Stop when a round gains less log-likelihood than this for each value.",
                          {0, 1}};

  Fit update(const Round& round) const override {
    const FittedMixture fit = fit_mixture(as_floats(round.rows["descriptors"]),
                                          {*size, *iterations, *tolerance, round.seed}, round);
    round.conclude(fit.converged, message(fit.iterations, " iterations"));
    return {Value("codebook.mixture/1", fit.gaussians.fields())};
  }

  void restore(const Value& state) override {
    gaussians = Gaussians::in(state);
    mixture = Mixture(gaussians);
  }

  void process(Item& item) const override {
    const Features given = item[features];
    Shares shares = mixture.shares(as_floats(finite(given.magnitudes())).matrix<float>());
    set_words(item, given, Tensor::of(std::move(shares.likeliest)), gaussians.means);
    item.set(posteriors,
             {given, gaussians, Tensor::of(std::move(shares.rows)),
              Tensor::of(std::move(shares.components)), Tensor::of(std::move(shares.values))});
  }

  Gaussians gaussians;
  Mixture mixture;
};

FOVEA_NODE(GaussianMixture);

}  // namespace
}  // namespace fovea
