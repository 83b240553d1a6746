#include "objects/cascade_scan.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <opencv2/core.hpp>
#include <utility>
#include <vector>

#include "fovea/opencv.hpp"

namespace fovea {
namespace {

constexpr double cascade_overhang = 0.15;

}  // namespace

PaddedLevels::PaddedLevels(const Maps& pyramid, Index longest_side)
    : WindowPlaces(pyramid, cascade_overhang), border_(margin(longest_side) + 1) {
  const auto border = static_cast<int>(border_);
  for (const Maps::Level& level : pyramid.levels)
    cv::copyMakeBorder(as_mat(level.cells), padded_.emplace_back(), border, border, border, border,
                       cv::BORDER_REPLICATE);
}

std::vector<std::vector<float>> PaddedLevels::scores(
    const std::vector<StumpDetector>& detectors,
    const std::vector<std::vector<Places>>& all) const {
  HaarIntegrals integrals(padded_[0].rows, padded_[0].cols);
  std::vector<std::vector<HaarIntegrals::Lookup>> lookups(detectors.size());
  std::vector<std::vector<float>> found(detectors.size());
  for (std::size_t d = 0; d < detectors.size(); ++d) {
    for (const Stump& stump : detectors[d].stumps)
      lookups[d].push_back(integrals.lookup(stump.feature));
    if (!all[d].empty() && !lookups[d].empty())
      found[d].resize(all[d].back().first_key + all[d].back().rows * all[d].back().cols);
  }
  for (std::size_t level = 0; level < padded_.size(); ++level) {
    integrals.set({padded_[level].data, padded_[level].rows, padded_[level].cols});
    for (std::size_t d = 0; d < detectors.size(); ++d) {
      for (const Places& places : all[d]) {
        if (places.level != level || found[d].empty()) continue;
        integrals.scan(detectors[d].stumps, lookups[d],
                       integrals.contrast_lookup(detectors[d].shape), places.first.y + border_ - 1,
                       places.first.x + border_ - 1,
                       {&found[d][places.first_key], places.rows, places.cols});
      }
    }
  }
  return found;
}

Tensor PaddedLevels::patches(const WindowShape& shape, const std::vector<Places>& all,
                             const std::vector<Index>& keys) const {
  Array<std::uint8_t> rows({std::ssize(keys), (shape.rows + 2) * (shape.cols + 2)});
  std::uint8_t* out = rows.data();
  for (const Index key : keys) {
    const auto [level, window] = locate(all, key);
    for (Index y = window.y - 1; y <= window.y + shape.rows; ++y)
      out = std::copy_n(padded_[level].ptr(static_cast<int>(y + border_)) + window.x + border_ - 1,
                        shape.cols + 2, out);
  }
  return std::move(rows).freeze();
}

}  // namespace fovea
