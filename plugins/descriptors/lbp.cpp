#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "common/pictures.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr int bins = 59;

/// A bin for each of the 58 patterns that change at most twice around the ring, and one for all
/// others.
constexpr std::array<std::uint8_t, 256> bin_of_pattern = [] {
  std::array<std::uint8_t, 256> table{};
  std::uint8_t next = 0;
  for (unsigned pattern = 0; pattern < table.size(); ++pattern) {
    table[pattern] = std::popcount(pattern ^ std::rotl(static_cast<std::uint8_t>(pattern), 1)) <= 2
                         ? next++
                         : bins - 1;
  }
  return table;
}();

/// For each pixel at least `radius` from the edge, a bit for each neighbour that is no darker.
cv::Mat patterns_of(const cv::Mat& grey, int radius) {
  const cv::Rect inner(radius, radius, grey.cols - 2 * radius, grey.rows - 2 * radius);
  const int slant = cvRound(radius * std::sqrt(0.5));
  const std::array<cv::Point, 8> ring{{{radius, 0},
                                       {slant, slant},
                                       {0, radius},
                                       {-slant, slant},
                                       {-radius, 0},
                                       {-slant, -slant},
                                       {0, -radius},
                                       {slant, -slant}}};
  cv::Mat patterns = cv::Mat::zeros(inner.size(), CV_8U);
  for (int y = 0; y < inner.height; ++y) {
    const std::uint8_t* centres = grey.ptr(y + radius, radius);
    std::uint8_t* out = patterns.ptr(y);
    for (const cv::Point& offset : ring) {
      const std::uint8_t* others = grey.ptr(y + radius + offset.y, radius + offset.x);
      for (int x = 0; x < inner.width; ++x) out[x] = 2 * out[x] + (others[x] >= centres[x] ? 1 : 0);
    }
  }
  return patterns;
}

struct Lbp : Transform {
  static constexpr About about{"descriptor.lbp",
                               "Histograms of uniform local binary patterns (Ojala, Pietikäinen "
                               "and Mäenpää, 2002), for textures and faces."};

  Input<Image> image{this, "image", "Colour is turned to grey."};
  Output<Vectors> vectors{
      this, "vectors",
      "59 values for each radius and cell. They sum to 1, or are zeros for a tiny image."};
  Param<std::vector<int>> radii{
      this, "radii", {1, 2}, "Of the ring of 8 neighbours, in pixels.", {1, 64}};
  Param<int> grid{this, "grid", 4, "Cells along each side of the image.", {1, 64}};

  void process(Item& item) const override {
    const cv::Mat grey = grey_bytes(item[image]);
    const Index side = *grid;
    std::vector<int> counts(radii->size() * side * side * bins);
    for (Index r = 0; r < std::ssize(*radii); ++r) {
      if (std::min(grey.rows, grey.cols) <= 2 * (*radii)[r]) continue;
      const cv::Mat patterns = patterns_of(grey, (*radii)[r]);
      for (int y = 0; y < patterns.rows; ++y) {
        for (Index column = 0; column < side; ++column) {
          int* cell = &counts[((r * side + y * side / patterns.rows) * side + column) * bins];
          for (const std::uint8_t pattern :
               std::span(patterns.ptr(y) + column * patterns.cols / side,
                         patterns.ptr(y) + (column + 1) * patterns.cols / side))
            ++cell[bin_of_pattern[pattern]];
        }
      }
    }
    std::vector<float> shares(counts.begin(), counts.end());
    normalise_l1(shares);
    item.set(vectors, Vectors::single(std::move(shares)));
  }
};

FOVEA_NODE(Lbp);

}  // namespace
}  // namespace fovea
