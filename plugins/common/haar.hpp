// Haar-like features (Viola and Jones, 2001) on the integral images of three channels: brightness,
// and the sizes of the horizontal and vertical gradients.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "common/window_scan.hpp"
#include "fovea/random.hpp"

namespace fovea {

inline constexpr int haar_channels = 3;

struct HaarRectangle {
  int channel = 0;
  int y = 0;
  int x = 0;
  int rows = 0;
  int cols = 0;
};

/// The mean over the first rectangle less that over the second, in units of the window's contrast.
using HaarFeature = std::array<HaarRectangle, 2>;

HaarFeature random_haar_feature(const WindowShape& window, Random& random);
bool lies_within(const HaarRectangle& rectangle, const WindowShape& window);

/// A weak detector, and the least total that a window needs after it.
struct Stump {
  HaarFeature feature;
  float threshold = 0;
  float below = 0;
  float above = 0;
  float floor = 0;
};

class HaarIntegrals {
 public:
  /// The score of a window that was rejected.
  static constexpr float rejected = -1e9F;

  /// Room for this many pixels. Any grey image that fits can then be set, with the same offsets.
  HaarIntegrals(Index rows, Index cols);
  /// The outermost pixels serve only the gradients, so windows count from the second.
  void set(Matrix<const std::uint8_t> grey);

  /// A feature as places in these integrals.
  struct Lookup {
    std::array<int, 8> corners;
    std::array<float, 2> weights;
  };
  Lookup lookup(const HaarFeature& feature) const;
  Lookup contrast_lookup(const WindowShape& window) const;

  /// Of the window at the top left.
  float value(const Lookup& feature, const Lookup& contrast) const;

  /// out(y, x) is the total of the stumps for the window there. `lookups` has one for each.
  void scan(std::span<const Stump> stumps, std::span<const Lookup> lookups, const Lookup& contrast,
            Index first_y, Index first_x, Matrix<float> out) const;

 private:
  Index stride_;
  Index plane_;
  std::vector<int> sums_;  ///< they may wrap round, which differences undo
};

}  // namespace fovea
