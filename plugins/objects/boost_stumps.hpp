#pragma once

#include <cstdint>
#include <vector>

#include "common/haar.hpp"
#include "fovea/context.hpp"

namespace fovea {

struct BoostOptions {
  Index stumps = 0;
  float slack = 1;  ///< how far the floors lie below zero and below every positive
  std::uint64_t seed = 0;
};

/// Gentle AdaBoost (Friedman, Hastie and Tibshirani, 2000) over a random pool of features, as a
/// soft cascade (Bourdev and Brandt, 2005). Each row of the u8 patches is a window with a rim of
/// one pixel.
std::vector<Stump> boost_stumps(const Tensor& positives, const Tensor& negatives,
                                const WindowShape& window, const BoostOptions& options,
                                const Context& context);

}  // namespace fovea
