#include "classifiers/constellation_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <iterator>
#include <numbers>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "common/exponential.hpp"
#include "common/moments.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

constexpr Index place_length = Constellation::place_length;
/// Only the features that look most like a part can stand for it.
constexpr Index candidates_per_part = 16;
constexpr float chance_hidden = 0.1F;
constexpr Index features_tried = 128;
constexpr std::size_t scenes_to_choose_by = 20;
constexpr float vague_share = 0.3F;
constexpr std::array<float, place_length> vague_place{0.1F, 0.1F, 0.1F};
constexpr float least_share_of_vague = 0.05F;

float log_constant(std::span<const float> variances) {
  float sum = 0;
  for (const float variance : variances)
    sum -= std::log(2 * std::numbers::pi_v<float> * variance) / 2;
  return sum;
}

/// parts x features: the logarithm of each part's density of looks over clutter's.
Array<float> look_ratios(const Constellation& model, const Scene& scene) {
  const auto means = model.means.matrix<float>();
  const auto variances = model.variances.matrix<float>();
  const Index length = scene.looks.cols;
  Array<float> terms({means.rows, 2 * length});
  Array<float> ratios({means.rows, scene.looks.rows});
  for (Index part = 0; part < means.rows; ++part) {
    float constant = log_constant(variances.row(part).first(length));
    for (Index k = 0; k < length; ++k) {
      terms.matrix()(part, k) = means(part, k) / variances(part, k);
      terms.matrix()(part, length + k) = -0.5F / variances(part, k);
      constant -= 0.5F * means(part, k) * terms.matrix()(part, k);
    }
    for (Index i = 0; i < scene.looks.rows; ++i)
      ratios.matrix()(part, i) = constant - scene.log_clutter[i];
  }
  Array<float> powers({scene.looks.rows, 2 * length});
  for (Index i = 0; i < scene.looks.rows; ++i) {
    const auto look = scene.looks.row(i);
    std::transform(look.begin(), look.end(),
                   std::copy(look.begin(), look.end(), &powers.matrix()(i, 0)),
                   [](float x) { return x * x; });
  }
  PackedRows(powers.matrix()).add_products(terms.matrix(), ratios.matrix());
  return ratios;
}

std::array<float, place_length> place_against(const Scene& scene, Index feature, Index landmark) {
  const auto own = scene.places.row(feature);
  const auto origin = scene.places.row(landmark);
  const float size = std::max(origin[2], 1e-3F);
  return {(own[0] - origin[0]) / size, (own[1] - origin[1]) / size,
          std::log(std::max(own[2], 1e-3F) / size)};
}

/// Weighted sums of what stood for each part.
struct Sums {
  explicit Sums(const Shape& shape) : counts(shape[0]), values(shape, 0), squares(shape, 0) {}

  void add(Index part, const Scene& scene, Index feature, Index landmark, double weight) {
    if (weight < 1e-4) return;
    counts[part] += weight;
    const auto place = place_against(scene, feature, landmark);
    for (Index k = 0; k < values.matrix().cols; ++k) {
      const double value =
          k < scene.looks.cols ? scene.looks(feature, k) : place[k - scene.looks.cols];
      values.matrix()(part, k) += weight * value;
      squares.matrix()(part, k) += weight * value * value;
    }
  }

  std::vector<double> counts;
  Array<double> values;
  Array<double> squares;
};

/// The posterior of one scene: which feature is the first part and, given that, which are the
/// others.
class Assignments {
 public:
  Assignments(const Constellation& model, const Scene& scene)
      : scene_(scene),
        parts_(model.means.rows()),
        count_(std::min(candidates_per_part, scene.looks.rows)),
        shares_({count_, parts_, count_ + 1}),
        landmarks_(count_) {
    Array<float> looks = look_ratios(model, scene);
    for (Index part = 0; part < parts_; ++part) {
      const auto own = looks.matrix().row(part);
      std::vector<Index> order = all_rows(scene.looks.rows);
      std::partial_sort(order.begin(), order.begin() + count_, order.end(), [&](Index a, Index b) {
        return std::tie(own[b], a) < std::tie(own[a], b);
      });
      candidates_.insert(candidates_.end(), order.begin(), order.begin() + count_);
    }
    const auto log_features = static_cast<float>(std::log(scene.looks.rows));
    for (Index l = 0; l < count_; ++l) {
      const Index landmark = candidates_[l];
      // Clutter lies anywhere in the image, at sizes that span about a factor of e.
      const auto log_places = static_cast<float>(
          std::log(scene.area / std::pow(std::max(scene.places(landmark, 2), 1e-3F), 2)));
      landmarks_[l] = looks.matrix()(0, landmark) - log_features;
      for (Index part = 1; part < parts_; ++part) {
        const auto means = model.means.matrix<float>().row(part).last(place_length);
        const auto variances = model.variances.matrix<float>().row(part).last(place_length);
        const float constant =
            std::log(1 - chance_hidden) - log_features + log_places + log_constant(variances);
        const std::span<float> own = shares_of(l, part);
        for (Index j = 0; j < count_; ++j) {
          const Index feature = candidates_[part * count_ + j];
          own[j] = feature == landmark ? impossible : constant + looks.matrix()(part, feature);
          const auto place = place_against(scene, feature, landmark);
          for (Index k = 0; k < place_length; ++k)
            own[j] -= (place[k] - means[k]) * (place[k] - means[k]) / (2 * variances[k]);
        }
        own[count_] = std::log(chance_hidden);
        landmarks_[l] += softmax(own);
      }
    }
    log_ratio = softmax(landmarks_);
  }

  void add_to(Sums& sums) {
    for (Index l = 0; l < count_; ++l) {
      sums.add(0, scene_, candidates_[l], candidates_[l], landmarks_[l]);
      for (Index part = 1; part < parts_; ++part) {
        for (Index j = 0; j < count_; ++j)
          sums.add(part, scene_, candidates_[part * count_ + j], candidates_[l],
                   landmarks_[l] * shares_of(l, part)[j]);
      }
    }
  }

  double log_ratio = 0;

 private:
  /// The last is that of being hidden.
  std::span<float> shares_of(Index landmark, Index part) {
    return shares_.matrix().row(landmark).subspan(part * (count_ + 1), count_ + 1);
  }

  const Scene& scene_;
  Index parts_;
  Index count_;
  std::vector<Index> candidates_;
  Array<float> shares_;
  std::vector<float> landmarks_;
};

Constellation maximised(const Constellation& before, Sums& sums, const PartPrior& prior,
                        const PartPrior& vague) {
  Array<float> means(before.means.shape());
  Array<float> variances(before.means.shape());
  for (Index i = 0; i < before.means.size(); ++i) {
    const auto [part, k] = std::div(i, before.means.cols());
    const double count = sums.counts[part];
    const double mean = count > 0.01 ? sums.values[i] / count : before.means.values<float>()[i];
    const double pull = k < std::ssize(prior.pulls) ? prior.pulls[k] : 0;
    means[i] = static_cast<float>(pull > 0 ? (count * mean + pull * prior.means[k]) / (count + pull)
                                           : mean);
    const double scatter = std::max(0.0, sums.squares[i] - count * mean * mean);
    const double variance = (scatter + prior.strength * prior.variances[k]) /
                            std::max(std::max(count - 1, 0.0) + prior.strength, 1.0);
    // With a prior, a new image's part also strays by the doubt about its mean.
    const double doubt = prior.strength > 0 ? 1 / std::max(count + pull, 1.0) : 0;
    variances[i] = std::max(static_cast<float>(variance * (1 + doubt)),
                            least_share_of_vague * vague.variances[k]);
  }
  return {std::move(means).freeze(), std::move(variances).freeze()};
}

/// A part at each of these features, with its place against the first's.
Constellation parts_at(const Scene& scene, std::span<const Index> features,
                       std::span<const float> spread) {
  std::vector<float> means;
  std::vector<float> variances;
  for (const Index feature : features) {
    const auto place = place_against(scene, feature, features[0]);
    means.insert(means.end(), scene.looks.row(feature).begin(), scene.looks.row(feature).end());
    means.insert(means.end(), place.begin(), place.end());
    variances.insert(variances.end(), spread.begin(), spread.end());
  }
  const Shape shape{std::ssize(features), std::ssize(spread)};
  return {Tensor::of(std::move(means), shape), Tensor::of(std::move(variances), shape)};
}

/// For each part, the mean over some scenes of its best match.
std::vector<float> mean_matches(const Constellation& model, std::span<const Scene* const> scenes) {
  scenes = scenes.first(std::min(scenes.size(), scenes_to_choose_by));
  std::vector<float> means(model.means.rows());
  for (const Scene* scene : scenes) {
    Array<float> ratios = look_ratios(model, *scene);
    for (Index part = 0; part < model.means.rows() && scene->looks.rows > 0; ++part) {
      const auto own = ratios.matrix().row(part);
      means[part] += *std::max_element(own.begin(), own.end()) / static_cast<float>(scenes.size());
    }
  }
  return means;
}

Constellation first_guess(std::vector<const Scene*> own, const std::vector<const Scene*>& others,
                          const PartPrior& prior, Index parts, Random& random) {
  random.shuffle(own);
  const Scene& scene = *own.back();
  if (own.size() > 1) own.pop_back();
  std::vector<Index> tried = all_rows(scene.looks.rows);
  random.shuffle(tried);
  tried.resize(std::min(std::ssize(tried), features_tried));
  const Constellation singles = parts_at(scene, tried, prior.variances);
  std::vector<float> merits = mean_matches(singles, own);
  const std::vector<float> elsewhere = mean_matches(singles, others);
  for (std::size_t i = 0; i < tried.size(); ++i) merits[i] -= elsewhere[i];
  std::vector<Index> chosen;
  while (std::ssize(chosen) < parts) {
    chosen.push_back(tried[std::max_element(merits.begin(), merits.end()) - merits.begin()]);
    for (std::size_t i = 0; i < tried.size(); ++i) {
      constexpr float overlapping = 1000;
      const auto place = place_against(scene, tried[i], chosen.back());
      if (std::hypot(place[0], place[1]) < 0.5F) merits[i] -= overlapping;
    }
  }
  return parts_at(scene, chosen, prior.variances);
}

double mean_ratio(const Constellation& model, const std::vector<const Scene*>& scenes) {
  double mean = 0;
  for (const Scene* scene : scenes)
    mean += log_likelihood_ratio(model, *scene) / static_cast<double>(scenes.size());
  return mean;
}

}  // namespace

Scene::Scene(Matrix<const float> descriptors, Matrix<const float> all_places, double image_area,
             const Mixture& clutter)
    : looks(descriptors),
      places(all_places),
      area(image_area),
      log_clutter(clutter.shares(descriptors).log_densities) {}

PartPrior PartPrior::vague(std::span<const float> feature_variances, float strength) {
  PartPrior prior{{}, strength};
  for (const float variance : feature_variances)
    prior.variances.push_back(vague_share * std::max(variance, 1e-12F));
  prior.variances.insert(prior.variances.end(), vague_place.begin(), vague_place.end());
  return prior;
}

PartPrior PartPrior::from(const std::vector<Constellation>& others, float strength) {
  const Index length = others.front().means.cols();
  std::vector<float> means;
  std::vector<float> variances;
  // The first part has no place of its own.
  for (const Constellation& other : others) {
    means.insert(means.end(), other.means.values<float>().begin() + length,
                 other.means.values<float>().end());
    variances.insert(variances.end(), other.variances.values<float>().begin() + length,
                     other.variances.values<float>().end());
  }
  const Index rows = std::ssize(means) / length;
  const Moments between = moments_of({means.data(), rows, length});
  PartPrior prior{moments_of({variances.data(), rows, length}).means, strength, between.means};
  for (Index k = 0; k < length - place_length; ++k)
    prior.pulls.push_back(prior.variances[k] / std::max(between.variances[k], prior.variances[k]));
  return prior;
}

double log_likelihood_ratio(const Constellation& model, const Scene& scene) {
  constexpr double without_features = -1000;
  return scene.looks.rows > 0 ? Assignments(model, scene).log_ratio : without_features;
}

Constellation learn_constellation(const std::vector<const Scene*>& own,
                                  const std::vector<const Scene*>& others, const PartPrior& prior,
                                  std::span<const float> feature_variances,
                                  const ConstellationOptions& options) {
  const PartPrior vague = PartPrior::vague(feature_variances, 0);
  Random random(options.seed);
  Constellation best;
  double best_margin = 0;
  for (int start = 0; start < options.starts; ++start) {
    Constellation model = first_guess(own, others, prior, options.parts, random);
    for (int iteration = 0; iteration < options.iterations; ++iteration) {
      Sums sums(model.means.shape());
      for (const Scene* scene : own) Assignments(model, *scene).add_to(sums);
      model = maximised(model, sums, prior, vague);
    }
    const double margin = mean_ratio(model, own) - mean_ratio(model, others);
    if (start == 0 || margin > best_margin) std::tie(best, best_margin) = std::tie(model, margin);
  }
  return best;
}

}  // namespace fovea
