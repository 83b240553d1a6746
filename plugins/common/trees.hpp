// Ensembles of decision trees whose leaves add to the scores of classes.
#pragma once

#include <span>
#include <vector>

#include "common/classifier.hpp"

namespace fovea {

struct Tree {
  static constexpr int leaf = -1;

  /// A value at or below the threshold goes to the node `low`, and others to `high`; both come
  /// later. A leaf's votes are those from `low` to below `high`.
  struct Node {
    int feature = leaf;
    float threshold = 0;
    int low = 0;
    int high = 0;
  };
  struct Vote {
    int label = 0;
    float amount = 0;
  };

  std::span<const Vote> votes_for(std::span<const float> vector) const {
    const Node* node = nodes.data();
    while (node->feature != leaf)
      node = &nodes[vector[node->feature] <= node->threshold ? node->low : node->high];
    return std::span(votes).subspan(node->low, node->high - node->low);
  }

  std::vector<Node> nodes;
  std::vector<Vote> votes;
};

struct TreeClassifier : Classifier {
  /// Votes for the class after the last are dropped.
  static Value state_of(const std::vector<Tree>& trees, const Examples& examples);

  void restore(const Value& state) final;
  void score(Matrix<const float> rows, Matrix<float> out) const final;

 private:
  std::vector<Tree> trees_;
};

}  // namespace fovea
