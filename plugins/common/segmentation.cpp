#include "common/segmentation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace fovea {
namespace {

// Weights are rounded to this many steps a grey level, so that a counting sort can order them.
constexpr float steps_per_level = 8;
constexpr int heaviest = 4095;
constexpr int no_edge = heaviest + 1;
constexpr std::array<std::array<int, 2>, 4> neighbor_offsets{{{1, 0}, {0, 1}, {1, 1}, {-1, 1}}};

/// For each direction and pixel of a row.
void weigh_row(std::span<const Matrix<const float>> planes, Index y, std::vector<float>& squares,
               std::uint16_t* weights) {
  const Index width = planes[0].cols;
  for (const auto& [dx, dy] : neighbor_offsets) {
    std::fill_n(weights, width, no_edge);
    const Index first = dx < 0 ? 1 : 0;
    const Index count = y + dy < planes[0].rows ? width - std::abs(dx) : 0;
    std::fill(squares.begin(), squares.end(), 0);
    for (std::size_t plane = 0; plane < planes.size() && count > 0; ++plane) {
      const float* here = &planes[plane](y, first);
      const float* there = here + dy * width + dx;
      for (Index x = 0; x < count; ++x) squares[x] += (here[x] - there[x]) * (here[x] - there[x]);
    }
    for (Index x = 0; x < count; ++x) {
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative; lround is slow
      const auto steps = static_cast<int>(std::sqrt(squares[x]) * steps_per_level + 0.5F);
      weights[first + x] = steps & heaviest;
    }
    weights += width;
  }
}

class Forest {
 public:
  Forest(int size, float k) : parents_(size), roots_(size, {1, k}) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  struct Root {
    int size;
    float limit;  ///< the heaviest edge that may still join it
  };

  int find(int node) {
    int root = parents_[node];
    while (root != parents_[root]) root = parents_[root];
    parents_[node] = root;
    return root;
  }
  Root& operator[](int root) { return roots_[root]; }
  Root& join(int a, int b) {
    if (roots_[a].size < roots_[b].size) std::swap(a, b);
    parents_[b] = a;
    roots_[a].size += roots_[b].size;
    return roots_[a];
  }

 private:
  std::vector<int> parents_;
  std::vector<Root> roots_;
};

}  // namespace

Segmenter::Segmenter(std::span<const Matrix<const float>> planes)
    : width_(static_cast<int>(planes[0].cols)),
      pixels_(static_cast<int>(planes[0].rows) * width_),
      ends_(no_edge + 2) {
  std::vector<std::uint16_t> weights(neighbor_offsets.size() * pixels_);
  std::vector<float> squares(width_);
  for (Index y = 0; y < planes[0].rows; ++y)
    weigh_row(planes, y, squares, &weights[y * neighbor_offsets.size() * width_]);
  for (const std::uint16_t weight : weights) ++ends_[weight + 1];
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  edges_.resize(weights.size());
  for (int start = 0; start < pixels_; start += width_) {
    const std::uint16_t* row = &weights[neighbor_offsets.size() * start];
    for (int x = 0; x < width_; ++x) {
      for (std::uint32_t direction = 0; direction < 4; ++direction)
        edges_[ends_[row[direction * width_ + x]]++] = 4U * (start + x) + direction;
    }
  }
}

Segmenter::Edge Segmenter::edge(std::uint32_t code) const {
  const auto pixel = static_cast<int>(code / 4);
  return {pixel, pixel + neighbor_offsets[code % 4][0] + neighbor_offsets[code % 4][1] * width_};
}

Segments Segmenter::segment(float k, int min_size) const {
  Forest forest(pixels_, k);
  std::vector<Edge> refused;
  std::size_t next = 0;
  for (int step = 0; step <= heaviest; ++step) {
    const float weight = static_cast<float>(step) / steps_per_level;
    for (const std::size_t end = ends_[step]; next < end; ++next) {
      const Edge pixels = edge(edges_[next]);
      const int a = forest.find(pixels.a);
      const int b = forest.find(pixels.b);
      if (a == b) continue;
      if (weight <= std::min(forest[a].limit, forest[b].limit)) {
        Forest::Root& joined = forest.join(a, b);
        joined.limit = weight + k / static_cast<float>(joined.size);
      } else if (std::min(forest[a].size, forest[b].size) < min_size) {
        refused.push_back({a, b});
      }
    }
  }
  for (const Edge& pixels : refused) {
    const int a = forest.find(pixels.a);
    const int b = forest.find(pixels.b);
    if (a != b && std::min(forest[a].size, forest[b].size) < min_size) forest.join(a, b);
  }
  Segments segments{std::vector<int>(pixels_, -1)};
  for (int pixel = 0; pixel < pixels_; ++pixel) {
    int& label = segments.labels[forest.find(pixel)];
    if (label < 0) label = segments.count++;
    segments.labels[pixel] = label;
  }
  return segments;
}

}  // namespace fovea
