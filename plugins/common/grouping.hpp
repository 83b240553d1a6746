// The hierarchical grouping of selective search.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "common/box.hpp"
#include "common/segmentation.hpp"

namespace fovea {

/// Which of the similarities are summed.
struct Strategy {
  bool colour = true;
  bool texture = true;
  bool size = true;
  bool fill = true;
};

/// The histogram bins of colour and texture that each pixel votes for.
class PixelVotes {
 public:
  static constexpr int colour_bins = 25;
  static constexpr int texture_bins = 20;  ///< of a signed derivative: two opposite orientations
  static constexpr int bins_per_plane = colour_bins + 4 * texture_bins;

  /// `planes` as for Segmenter.
  explicit PixelVotes(std::span<const Matrix<const float>> planes);

  /// Segments x (planes * bins_per_plane) counts.
  std::vector<int> count(const Segments& segments) const;

 private:
  Index width_;
  Index height_;
  Index planes_;
  std::vector<std::uint8_t> bins_;
};

/// The segments of an image with their histograms and neighbours, ready to be merged.
class Grouping {
 public:
  Grouping(const Segments& segments, const PixelVotes& votes, Index width);

  /// Merges the most similar neighbours until one region is left. Returns the box of each segment
  /// and then of each merge, so the last is the whole image.
  std::vector<Box> merge(const Strategy& strategy) const;

 private:
  struct Region {
    Box box{INFINITY, INFINITY, 0, 0};
    float size = 0;
    std::vector<std::int16_t> colour{};
    std::vector<std::int16_t> texture{};
    std::vector<int> neighbours{};
    bool merged = false;
  };

  void trace(const Segments& segments, Index width);
  float similarity(const Region& a, const Region& b, const Strategy& strategy) const;

  std::vector<Region> regions_;
  float area_;
};

}  // namespace fovea
