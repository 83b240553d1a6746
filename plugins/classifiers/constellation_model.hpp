// A constellation of parts (Fergus, Perona and Zisserman, 2003) in the shape of a star, so that the
// sum over all assignments of features to parts factors (the same authors, 2005).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/mixture.hpp"
#include "fovea/random.hpp"

namespace fovea {

/// An image's features, and how likely clutter is to look like each.
struct Scene {
  Scene(Matrix<const float> descriptors, Matrix<const float> all_places, double image_area,
        const Mixture& clutter);

  Matrix<const float> looks;
  Matrix<const float> places;  ///< as in Keypoints
  double area;
  std::vector<float> log_clutter;
};

/// A row for each part: Gaussians of its look, then of its place against the first part's. That is
/// x and y in units of the first's size, and the logarithm of the ratio of their sizes.
struct Constellation {
  static constexpr Index place_length = 3;

  Tensor means;      ///< f32
  Tensor variances;  ///< f32, above 0
};

/// What is believed of a part before any image of its class is seen (Fei-Fei, Fergus and Perona,
/// 2006).
struct PartPrior {
  /// Parts vary by a fixed share of what all features do.
  static PartPrior vague(std::span<const float> feature_variances, float strength);
  /// From the parts of other classes.
  static PartPrior from(const std::vector<Constellation>& others, float strength);

  std::vector<float> variances;  ///< within a part
  float strength = 0;            ///< in images
  std::vector<float> means{};    ///< of looks
  std::vector<float> pulls{};    ///< of each of those, in images
};

/// How much likelier the scene is with the object than with clutter alone.
double log_likelihood_ratio(const Constellation& model, const Scene& scene);

struct ConstellationOptions {
  Index parts = 0;
  int starts = 0;
  int iterations = 0;
  std::uint64_t seed = 0;
};

/// The most probable model given the prior, by expectation-maximisation. Each start takes parts
/// from one scene that recur in `own` and not in `others`. Each of `own` has at least one feature.
Constellation learn_constellation(const std::vector<const Scene*>& own,
                                  const std::vector<const Scene*>& others, const PartPrior& prior,
                                  std::span<const float> feature_variances,
                                  const ConstellationOptions& options);

}  // namespace fovea
