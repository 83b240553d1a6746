#pragma once

#include "common/mining.hpp"

namespace fovea {

/// The parameters that every mining node has.
struct MiningParams {
  MiningParams(Node* node, double default_c, int default_megabytes = 500,
               int default_per_image = 30)
      : c{node,
          "c",
          default_c,
          "The cost of a margin violation; higher fits the training set more tightly.",
          {1e-9, 1e9}},
        rounds{node,
               "rounds",
               3,
               "The most passes of mining, after the first on random negatives.",
               {0, 100}},
        per_image{node,
                  "negatives_per_image",
                  default_per_image,
                  "The most that one image gives a model in a pass.",
                  {.min = 1}},
        cache{node,
              "cache_mb",
              default_megabytes,
              "Megabytes of examples to keep. Fitting takes about three times this.",
              {1, 1'000'000}} {}

  MiningOptions options() const { return {*c, *rounds, *per_image, *cache}; }

  Param<double> c;
  Param<int> rounds;
  Param<int> per_image;
  Param<int> cache;
};

}  // namespace fovea
