#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "classifiers/constellation_model.hpp"
#include "common/classifier.hpp"
#include "common/kmeans.hpp"
#include "common/moments.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

constexpr Index most_own = 100;
constexpr Index most_others = 60;
constexpr Index most_clutter_samples = 30'000;
constexpr Index clutter_components = 32;
/// The background wins unless some class scores this many deviations.
constexpr float sure_enough = 2;

struct Learnt {
  Constellation model{};
  float mean = 0;       ///< of the log-likelihood ratios of other classes' images
  float deviation = 0;  ///< likewise; 0 for a class without a model
};

struct ConstellationNode : Estimator {
  static constexpr About about{
      "classifier.constellation",
      "For each class a few parts with Gaussian looks and places, learnt from image labels alone. "
      "Classes with many images give a prior to those with few. A score is the likelihood ratio "
      "against clutter, in deviations above that of other classes' images."};

  Input<Features> features{
      this, "features",
      "Short descriptors, such as those of descriptor.pca; about a thousand an image."};
  FitInput<Labels> labels{this, "labels", "The image's class."};
  Output<Scores> scores{this, "scores", "A score for each class."};
  Param<int> parts{this, "parts", 6, "Of each class.", {2, 32}};
  Param<double> prior{
      this,
      "prior",
      5,
      "The prior counts as this many images. With 0 the fit is by likelihood alone.",
      {0, 1000}};
  Param<int> prior_from{this,
                        "prior_from",
                        10,
                        "Classes with this many images shape the prior of the others.",
                        {.min = 2}};
  Param<int> starts{this,
                    "starts",
                    4,
                    "Of each fit. The one that best tells the class from the others is kept.",
                    {1, 1000}};
  Param<int> iterations{this, "iterations", 8, "Of expectation-maximisation.", {1, 1000}};
  Param<std::string> background{this,
                                "background",
                                "background",
                                "A class whose name starts so, in any case, gets no parts, and "
                                "wins when no other scores over 2.",
                                {.flags = FOVEA_PARAM_LITERAL}};

  Rows collect(const Item& item) const override {
    const Features given = item[features];
    return {{"features.looks", finite(as_floats(given.magnitudes()))},
            {"features.places", finite(given.places)},
            {"class", Tensor::scalar(first_class(item[labels]))},
            {"count", Tensor::scalar(given.places.rows())},
            {"area", Tensor::scalar(given.frame.width * given.frame.height)}};
  }

  static Gaussians clutter_of(const Tensor& looks, const Round& round) {
    std::vector<Index> some(std::min(looks.rows(), most_clutter_samples));
    for (Index i = 0; i < std::ssize(some); ++i) some[i] = i * looks.rows() / std::ssize(some);
    const Tensor sample = looks.select(some);
    const Index size = std::max<Index>(1, count_distinct(sample, 100 * clutter_components) / 100);
    return fit_mixture(sample, {.components = size, .seed = round.seed}, round).gaussians;
  }

  /// The scenes that have features, with their classes, in random order.
  static std::vector<std::pair<int, Scene>> scenes_of(const Round& round, const Mixture& density) {
    std::vector<std::pair<int, Scene>> scenes;
    for (Index i = 0, first = 0; i < round.rows["class"].rows(); ++i) {
      const Index count = round.rows["count"].values<Index>()[i];
      if (count == 0) continue;
      scenes.emplace_back(round.rows["class"].values<int>()[i],
                          Scene(round.rows["features.looks"].matrix<float>().slice(first, count),
                                round.rows["features.places"].matrix<float>().slice(first, count),
                                round.rows["area"].values<double>()[i], density));
      first += count;
    }
    Random(round.seed).shuffle(scenes);
    return scenes;
  }

  Learnt learn(const std::vector<std::pair<int, Scene>>& scenes, Index label,
               const PartPrior& belief, std::span<const float> spread, const Round& round) const {
    std::vector<const Scene*> own;
    std::vector<const Scene*> others;
    for (const auto& [its_label, scene] : scenes)
      (its_label == label ? own : others).push_back(&scene);
    if (others.size() < 2)
      throw Error("it needs at least 2 images with features that are not of the class '",
                  round.classes()[label], "'. Add a class named 'background'");
    own.resize(std::min(std::ssize(own), most_own));
    others.resize(std::min(std::ssize(others), most_others));
    const Constellation model = learn_constellation(
        own, others, belief, spread, {*parts, *starts, *iterations, mix(round.seed, label)});
    std::vector<float> ratios(others.size());
    for (std::size_t i = 0; i < others.size(); ++i)
      ratios[i] = static_cast<float>(log_likelihood_ratio(model, *others[i]));
    const Moments moments = moments_of({ratios.data(), std::ssize(ratios), 1});
    return {model, moments.means[0], std::max(std::sqrt(moments.variances[0]), 1.0F)};
  }

  Fit update(const Round& round) const override {
    const Tensor looks = round.rows["features.looks"];
    if (looks.size() == 0)
      throw Error("the images have no features; are they too small for the descriptor?");
    const Gaussians gaussians = clutter_of(looks, round);
    const auto scenes = scenes_of(round, Mixture(gaussians));
    const std::vector<float> spread = moments_of(looks.matrix<float>()).variances;
    const Index classes = std::ssize(round.classes());
    std::vector<Index> counts(classes);
    for (const auto& [label, scene] : scenes) {
      if (label >= 0) ++counts.at(label);
    }
    std::vector<std::uint8_t> is_background(classes);
    for (Index c = 0; c < classes; ++c) {
      is_background[c] = !background->empty() &&
                                 lower_case(round.classes()[c]).starts_with(lower_case(*background))
                             ? 1
                             : 0;
      if (counts[c] == 0)
        round.warn(message("the class '", round.classes()[c], "' has no image with features"));
    }

    std::vector<Learnt> found(classes);
    PartPrior belief = PartPrior::vague(spread, static_cast<float>(*prior));
    for (const bool has_many : {true, false}) {
      std::vector<Constellation> known;
      for (const Learnt& each : found) {
        if (each.deviation > 0) known.push_back(each.model);
      }
      if (!known.empty() && *prior > 0) belief = PartPrior::from(known, belief.strength);
      round.parallel_for(classes, [&](Index c) {
        if (counts[c] > 0 && is_background[c] == 0 && (counts[c] >= *prior_from) == has_many)
          found[c] = learn(scenes, c, belief, spread, round);
      });
    }

    std::vector<Field> state = gaussians.fields();
    std::vector<float> scales;
    for (Index c = 0; c < classes; ++c) {
      state.insert(state.end(), {{message("means.", c), found[c].model.means},
                                 {message("variances.", c), found[c].model.variances}});
      scales.insert(scales.end(), {found[c].mean, found[c].deviation});
    }
    state.insert(state.end(), {{"scales", Tensor::of(std::move(scales), {classes, 2})},
                               {"background", Tensor::of(std::move(is_background))}});
    round.conclude(true, message("the best of ", *starts, " starts"));
    return {Value("classifier.constellation/1", std::move(state))};
  }

  void restore(const Value& state) override {
    clutter = Mixture(Gaussians::in(state));
    const Index length = state["means"].cols() + Constellation::place_length;
    const auto scales = expect(state, "scales", {DType::f32}, {any_size, 2}).matrix<float>();
    backgrounds = expect(state, "background", {DType::u8}, {scales.rows});
    for (Index c = 0; c < scales.rows; ++c) {
      learnt.push_back({{}, scales(c, 0), scales(c, 1)});
      if (!(scales(c, 1) > 0)) continue;
      learnt.back().model = {
          finite(expect(state, message("means.", c), {DType::f32}, {*parts, length})),
          finite(expect(state, message("variances.", c), {DType::f32}, {*parts, length}))};
    }
  }

  void process(Item& item) const override {
    constexpr float never = -1e4F;
    const Features given = item[features];
    const Tensor looks = finite(as_floats(given.magnitudes()));
    const Scene scene(looks.matrix<float>(), given.places.matrix<float>(),
                      given.frame.width * given.frame.height, clutter);
    std::vector<float> all(learnt.size(), never);
    float best = never;
    for (std::size_t c = 0; c < learnt.size(); ++c) {
      if (learnt[c].model.means)
        all[c] =
            (static_cast<float>(log_likelihood_ratio(learnt[c].model, scene)) - learnt[c].mean) /
            learnt[c].deviation;
      best = std::max(best, all[c]);
    }
    for (std::size_t c = 0; c < learnt.size(); ++c) {
      if (backgrounds.values<std::uint8_t>()[c] != 0) all[c] = 2 * sure_enough - best;
    }
    Scores found;
    found.rows = Tensor::of(std::move(all), {1, std::ssize(learnt)});
    item.set(scores, found);
  }

  /// Each part's place, in units of the first part's size.
  Report illustrate(const Item& item) const override {
    Report::Table table{"parts", {}, {"x", "y", "x_deviation", "y_deviation"}, {}};
    std::vector<double> cells;
    for (std::size_t c = 0; c < std::min(learnt.size(), item.classes().size()); ++c) {
      for (Index part = 1; part < learnt[c].model.means.rows(); ++part) {
        const auto means =
            learnt[c].model.means.matrix<float>().row(part).last(Constellation::place_length);
        const auto variances =
            learnt[c].model.variances.matrix<float>().row(part).last(Constellation::place_length);
        table.rows.push_back(message(item.classes()[c], " ", part + 1));
        cells.insert(cells.end(),
                     {means[0], means[1], std::sqrt(variances[0]), std::sqrt(variances[1])});
      }
    }
    table.cells = Tensor::of(std::move(cells), {std::ssize(table.rows), 4});
    return {{}, {table}};
  }

  Mixture clutter;
  std::vector<Learnt> learnt;
  Tensor backgrounds;
};

FOVEA_NODE(ConstellationNode);

}  // namespace
}  // namespace fovea
