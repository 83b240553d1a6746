#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <utility>
#include <vector>

#include "classifiers/tree_growing.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// One round of SAMME (Zhu, Zou, Rosset and Hastie, 2009). Returns the tree's say, which is not
/// above 0 if it is no better than chance, and shifts the weights to the samples that it got wrong.
double boost(const Tree& tree, Matrix<const float> vectors, double classes, double rate,
             std::vector<Sample>& samples) {
  std::vector<bool> wrong;
  double total = 0;
  double missed = 0;
  for (const Sample& sample : samples) {
    wrong.push_back(tree.votes_for(vectors.row(sample.row))[0].label != sample.label);
    total += sample.weight;
    if (wrong.back()) missed += sample.weight;
  }
  const double error = std::max(missed / total, 1e-10);
  const double say = rate * std::log((1 - error) / error * (classes - 1));
  if (!(say > 0)) return 0;
  const double new_total = total + missed * std::expm1(say);
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i].weight = std::max(
        static_cast<float>(samples[i].weight * (wrong[i] ? std::exp(say) : 1) / new_total), 1e-30F);
  return say;
}

void give_leaves_one_vote(Tree& tree, float say) {
  std::vector<Tree::Vote> votes;
  for (Tree::Node& node : tree.nodes) {
    if (node.feature != Tree::leaf) continue;
    votes.push_back({tree.votes[node.low].label, say});
    node.high = static_cast<int>(votes.size());
    node.low = node.high - 1;
  }
  tree.votes = std::move(votes);
}

/// Returns whether the votes so far get every sample right.
bool add_votes(const Tree& tree, Matrix<const float> vectors, const std::vector<Sample>& samples,
               Matrix<float> votes) {
  bool all_right = true;
  for (Index i = 0; i < votes.rows; ++i) {
    const Tree::Vote vote = tree.votes_for(vectors.row(samples[i].row))[0];
    votes(i, vote.label) += vote.amount;
    all_right &=
        std::max_element(votes.row(i).begin(), votes.row(i).end()) - votes.row(i).begin() ==
        samples[i].label;
  }
  return all_right;
}

struct AdaBoost : TreeClassifier {
  static constexpr About about{
      "classifier.adaboost",
      "Small trees in a row, each fitted to what those before got wrong. It has converged if their "
      "vote gets every example right. Scores are shares of the vote.",
      96};

  Param<int> rounds{this, "rounds", 200, "The number of trees.", {1, 100'000}};
  Param<int> max_depth{this,
                       "max_depth",
                       4,
                       "Splits from root to leaf; 1 gives stumps. More classes need more.",
                       {1, 32}};
  Param<double> learning_rate{this, "learning_rate", 1, "Scales each tree's say.", {1e-6, 2}};
  Param<double> features = features_param(this);

  Value train(const Examples& examples, const Round& round) const override {
    const BinnedVectors binned(examples.vectors, round);
    std::vector<Sample> samples = samples_of(examples);
    std::set<int> classes;
    for (const Sample& sample : samples) classes.insert(sample.label);
    Array<float> votes({std::ssize(samples), examples.members.cols + 1}, 0);
    std::vector<Tree> trees;
    double total_say = 0;
    bool all_right = false;
    Random random(round.seed);
    for (int number = 0; number < *rounds; ++number) {
      round.throw_if_cancelled();
      round.progress(number, *rounds);
      Tree tree = grow_tree(binned, samples, {*max_depth, 1, *features}, random);
      const double say = boost(tree, examples.vectors, static_cast<double>(classes.size()),
                               *learning_rate, samples);
      if (say <= 0) continue;
      give_leaves_one_vote(tree, static_cast<float>(say));
      all_right = add_votes(tree, examples.vectors, samples, votes.matrix());
      total_say += say;
      trees.push_back(std::move(tree));
    }
    if (trees.empty())
      throw Error("no tree is better than chance; raise 'max_depth' or use another descriptor");
    for (Tree& tree : trees) {
      for (Tree::Vote& vote : tree.votes) vote.amount /= static_cast<float>(total_say);
    }
    round.conclude(all_right, message(trees.size(), " trees"));
    return state_of(trees, examples);
  }
};

FOVEA_NODE(AdaBoost);

}  // namespace
}  // namespace fovea
