#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "fovea/tensor.hpp"

namespace fovea {

struct Segments {
  std::vector<int> labels;  ///< for each pixel, from 0, in order of first appearance
  int count = 0;
};

/// The graph-based segmentation of Felzenszwalb and Huttenlocher (2004), on 8-connected pixels.
/// The edges are sorted once, and serve any number of scales.
class Segmenter {
 public:
  /// `planes` are the channels of a smoothed image, each from 0 to 255.
  explicit Segmenter(std::span<const Matrix<const float>> planes);

  /// A larger `k` gives larger segments.
  Segments segment(float k, int min_size) const;

 private:
  struct Edge {
    int a;
    int b;
  };
  Edge edge(std::uint32_t code) const;

  int width_;
  int pixels_;
  std::vector<std::uint32_t> edges_;  ///< 4 * pixel + direction, by rising weight
  std::vector<std::size_t> ends_;     ///< of the edges of each weight
};

}  // namespace fovea
