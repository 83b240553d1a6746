#pragma once

#include <vector>

#include "common/trees.hpp"
#include "fovea/random.hpp"

namespace fovea {

/// Each value replaced by the number of its bin, with up to 256 bins a feature.
struct BinnedVectors {
  BinnedVectors(Matrix<const float> vectors, const Context& context);

  Tensor bins;  ///< u8, features x examples
  std::vector<std::vector<float>>
      edges;  ///< for each feature; a value at an edge is in the bin below
};

struct TreeOptions {
  int max_depth = 0;    ///< 0 for no limit
  int min_leaf = 1;     ///< samples
  double features = 0;  ///< as the parameter below
};

inline Param<double> features_param(Node* node) {
  return {node,
          "features",
          0,
          "The share of the values that each split chooses among, or 0 for the square root of "
          "their number.",
          {0, 1}};
}

/// Splits by Gini impurity. A leaf's votes are the shares of its classes, the greatest first.
Tree grow_tree(const BinnedVectors& binned, std::vector<Sample> samples, const TreeOptions& options,
               Random& random);

}  // namespace fovea
