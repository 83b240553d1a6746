#include <atomic>
#include <cstddef>
#include <iterator>
#include <vector>

#include "classifiers/tree_growing.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// As many draws as samples, with replacement.
std::vector<Sample> bootstrap(const std::vector<Sample>& samples, Random& random) {
  std::vector<float> draws(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) ++draws[random.below(std::ssize(samples))];
  std::vector<Sample> drawn;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (draws[i] > 0)
      drawn.push_back({samples[i].row, samples[i].label, draws[i] * samples[i].weight});
  }
  return drawn;
}

struct Forest : TreeClassifier {
  static constexpr About about{"classifier.forest",
                               "A random forest (Breiman, 2001). It needs no scaling and little "
                               "tuning. Scores are the mean shares of the classes in the leaves.",
                               96};

  Param<int> trees{this, "trees", 100, "Each grows on its own draw of the examples.", {1, 100'000}};
  Param<int> max_depth{
      this, "max_depth", 0, "The most splits from root to leaf, or 0 for no limit.", {.min = 0}};
  Param<int> min_leaf{this, "min_leaf", 1, "The fewest examples in a leaf.", {.min = 1}};
  Param<double> features = features_param(this);

  Value train(const Examples& examples, const Round& round) const override {
    const BinnedVectors binned(examples.vectors, round);
    const std::vector<Sample> samples = samples_of(examples);
    std::vector<Tree> grown(*trees);
    std::atomic<int> done = 0;
    round.parallel_for(*trees, [&](Index t) {
      Random random(mix(round.seed, t));
      grown[t] =
          grow_tree(binned, bootstrap(samples, random), {*max_depth, *min_leaf, *features}, random);
      for (Tree::Vote& vote : grown[t].votes) vote.amount /= static_cast<float>(*trees);
      round.progress(++done, *trees);
    });
    round.conclude(true, message(*trees, " trees grown"));
    return state_of(grown, examples);
  }
};

FOVEA_NODE(Forest);

}  // namespace
}  // namespace fovea
