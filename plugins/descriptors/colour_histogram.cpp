#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// Neighbours mostly share a cell, and would each wait for the other's count. So they take turns
/// among several tables.
std::vector<float> count_colours(std::span<const std::uint8_t> values, int side) {
  constexpr std::size_t tables = 4;
  std::array<std::array<int, 256>, 3> offsets{};
  for (int value = 0; value < 256; ++value) {
    offsets[2][value] = static_cast<int>(tables) * (value * side >> 8);
    offsets[1][value] = side * offsets[2][value];
    offsets[0][value] = side * offsets[1][value];
  }
  std::vector<int> counts(tables * side * side * side);
  const auto add = [&, all = counts.data()](const std::uint8_t* pixel, std::size_t table) {
    ++all[offsets[0][pixel[0]] + offsets[1][pixel[1]] + offsets[2][pixel[2]] + table];
  };
  std::size_t i = 0;
  for (; i + 3 * tables <= values.size(); i += 3 * tables) {
    for (std::size_t table = 0; table < tables; ++table) add(&values[i + 3 * table], table);
  }
  for (; i < values.size(); i += 3) add(&values[i], 0);
  std::vector<float> totals(counts.size() / tables);
  for (std::size_t cell = 0; cell < totals.size(); ++cell)
    totals[cell] = static_cast<float>(
        std::accumulate(&counts[tables * cell], &counts[tables * cell] + tables, 0));
  return totals;
}

struct ColourHistogram : Transform {
  static constexpr About about{"descriptor.colour_histogram",
                               "The share of the pixels in each cell of the colour cube. For "
                               "another colour space, put image.convert before it."};

  Input<Image> image{this, "image", "A grey one counts as three equal channels."};
  Output<Vectors> vectors{this, "vectors", "bins x bins x bins values that sum to 1."};
  Param<int> bins{this, "bins", 8, "For each channel.", {1, 64}};

  void process(Item& item) const override {
    const Image given = item[image];
    const cv::Mat pixels = as_bgr_bytes(given);
    std::vector<float> shares = count_colours({pixels.data, 3 * pixels.total()}, *bins);
    for (float& share : shares) share /= static_cast<float>(pixels.total());
    item.set(vectors, Vectors::single(std::move(shares)));
  }
};

FOVEA_NODE(ColourHistogram);

}  // namespace
}  // namespace fovea
