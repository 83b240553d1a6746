#include "common/grouping.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <queue>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace fovea {
namespace {

/// Every other row votes, which halves the work and changes the histograms little.
constexpr Index row_step = 2;
constexpr Index votes_per_plane = 5;
/// What a histogram sums to. In 16 bits, intersections are quick on any processor.
constexpr float whole = 30'000;

using Histogram = std::vector<std::int16_t>;

float shared_mass(const Histogram& a, const Histogram& b) {
  std::int16_t sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::min(a[i], b[i]);
  return sum / whole;
}

Histogram blend(const Histogram& a, const Histogram& b, float share_of_a) {
  Histogram mixed(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround would not vectorise
    mixed[i] = static_cast<std::int16_t>(b[i] + share_of_a * (a[i] - b[i]) + 0.5F);
  }
  return mixed;
}

/// Of the bins from `first` to `last` in each plane.
Histogram normalised(std::span<const int> counts, int first, int last) {
  std::vector<int> chosen;
  for (auto plane = counts.begin(); plane != counts.end(); plane += PixelVotes::bins_per_plane)
    chosen.insert(chosen.end(), plane + first, plane + last);
  const float scale =
      whole / static_cast<float>(std::max(1, std::accumulate(chosen.begin(), chosen.end(), 0)));
  Histogram histogram(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i)
    histogram[i] = static_cast<std::int16_t>(chosen[i] * scale);
  return histogram;
}

Box enclosing(const Box& a, const Box& b) {
  return {std::min(a.x1, b.x1), std::min(a.y1, b.y1), std::max(a.x2, b.x2), std::max(a.y2, b.y2)};
}

void sort_unique(std::vector<int>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// One row's bins for the colour and then each of four derivatives.
void bin_row(Matrix<const float> plane, Index y, std::uint8_t* out) {
  const Index width = plane.cols;
  const float* above = &plane(std::max<Index>(y - 1, 0), 0);
  const float* here = &plane(y, 0);
  const float* below = &plane(std::min(y + 1, plane.rows - 1), 0);
  for (Index x = 0; x < width; ++x)
    out[x] = static_cast<int>(here[x] * (PixelVotes::colour_bins / 256.0F));

  constexpr int half = PixelVotes::texture_bins / 2;
  const std::array<std::array<const float*, 2>, 4> pairs{
      {{here, here + 2}, {above + 1, below + 1}, {above, below + 2}, {above + 2, below}}};
  int zero = PixelVotes::colour_bins + half;
  for (const auto& pair : pairs) {
    out += width;
    out[0] = out[width - 1] = zero;
    const float* from = pair[0];
    const float* to = pair[1];
    for (Index x = 0; x < width - 2; ++x) {
      // Bins of 6 grey levels, one of them centred on no change.
      const int bin = static_cast<int>((to[x] - from[x]) / 6 + 64.5F) - 64;
      out[x + 1] = zero + std::max(-half, std::min(bin, half - 1));
    }
    zero += PixelVotes::texture_bins;
  }
}

}  // namespace

PixelVotes::PixelVotes(std::span<const Matrix<const float>> planes)
    : width_(planes[0].cols),
      height_(planes[0].rows),
      planes_(std::ssize(planes)),
      bins_((height_ + row_step - 1) / row_step * planes_ * votes_per_plane * width_) {
  std::uint8_t* out = bins_.data();
  for (Index y = 0; y < height_; y += row_step) {
    for (const Matrix<const float>& plane : planes)
      bin_row(plane, y, std::exchange(out, out + votes_per_plane * width_));
  }
}

std::vector<int> PixelVotes::count(const Segments& segments) const {
  std::vector<int> counts(segments.count * planes_ * bins_per_plane);
  const std::uint8_t* row = bins_.data();
  const Index width = width_;
  for (Index y = 0; y < height_; y += row_step, row += planes_ * votes_per_plane * width) {
    for (Index x = 0; x < width; ++x) {
      int* histogram = &counts[segments.labels[y * width + x] * planes_ * bins_per_plane];
      for (Index plane = 0; plane < planes_; ++plane, histogram += bins_per_plane) {
        for (Index vote = 0; vote < votes_per_plane; ++vote)
          ++histogram[row[(plane * votes_per_plane + vote) * width + x]];
      }
    }
  }
  return counts;
}

Grouping::Grouping(const Segments& segments, const PixelVotes& votes, Index width)
    : regions_(segments.count), area_(static_cast<float>(segments.labels.size())) {
  trace(segments, width);
  const std::vector<int> counts = votes.count(segments);
  const std::size_t bins = counts.size() / regions_.size();
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    const auto own = std::span(counts).subspan(i * bins, bins);
    regions_[i].colour = normalised(own, 0, PixelVotes::colour_bins);
    regions_[i].texture = normalised(own, PixelVotes::colour_bins, PixelVotes::bins_per_plane);
    sort_unique(regions_[i].neighbours);
  }
}

/// Finds sizes, boxes and neighbours, a run of equal labels at a time.
void Grouping::trace(const Segments& segments, Index width) {
  const auto link = [&](int a, int b) {
    std::vector<int>& known = regions_[a].neighbours;
    if (a == b || std::find(known.end() - std::min<Index>(std::ssize(known), 8), known.end(), b) !=
                      known.end())
      return;
    known.push_back(b);
    regions_[b].neighbours.push_back(a);
  };
  for (Index y = 0; y * width < std::ssize(segments.labels); ++y) {
    const int* row = &segments.labels[y * width];
    const int* above = y > 0 ? row - width : row;
    for (Index start = 0, end = 0; start < width; start = end) {
      const int label = row[start];
      if (start > 0) {
        link(label, row[start - 1]);
        link(label, above[start - 1]);
      }
      for (; end < width && row[end] == label; ++end) {
        if (above[end] != label && (end == start || above[end] != above[end - 1]))
          link(label, above[end]);
      }
      if (end < width) link(label, above[end]);
      Region& region = regions_[label];
      region.size += static_cast<float>(end - start);
      region.box = enclosing(region.box, {static_cast<float>(start), static_cast<float>(y),
                                          static_cast<float>(end), static_cast<float>(y + 1)});
    }
  }
}

float Grouping::similarity(const Region& a, const Region& b, const Strategy& strategy) const {
  float sum = 0;
  if (strategy.colour) sum += shared_mass(a.colour, b.colour);
  if (strategy.texture) sum += shared_mass(a.texture, b.texture);
  if (strategy.size) sum -= (a.size + b.size) / area_;
  if (strategy.fill) sum -= (enclosing(a.box, b.box).area() - a.size - b.size) / area_;
  return sum;
}

std::vector<Box> Grouping::merge(const Strategy& strategy) const {
  std::vector<Region> regions = regions_;
  regions.reserve(2 * regions.size());
  std::priority_queue<std::tuple<float, int, int>> pairs;
  const auto offer_pairs = [&](int id) {
    for (const int other : regions[id].neighbours) {
      if (other < id) pairs.emplace(similarity(regions[id], regions[other], strategy), id, other);
    }
  };
  for (int id = 0; id < std::ssize(regions); ++id) offer_pairs(id);
  while (!pairs.empty() && regions.size() + 1 < 2 * regions_.size()) {
    Region& a = regions[std::get<1>(pairs.top())];
    Region& b = regions[std::get<2>(pairs.top())];
    pairs.pop();
    if (a.merged || b.merged) continue;
    a.merged = b.merged = true;
    const float share = a.size / (a.size + b.size);
    Region both{enclosing(a.box, b.box), a.size + b.size, blend(a.colour, b.colour, share),
                blend(a.texture, b.texture, share), std::move(a.neighbours)};
    both.neighbours.insert(both.neighbours.end(), b.neighbours.begin(), b.neighbours.end());
    std::erase_if(both.neighbours, [&](int other) { return regions[other].merged; });
    sort_unique(both.neighbours);
    const auto id = static_cast<int>(regions.size());
    for (const int other : both.neighbours) regions[other].neighbours.push_back(id);
    regions.push_back(std::move(both));
    offer_pairs(id);
  }
  std::vector<Box> boxes;
  boxes.reserve(regions.size());
  for (const Region& region : regions) boxes.push_back(region.box);
  return boxes;
}

}  // namespace fovea
