#include "objects/boost_stumps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <span>
#include <vector>

namespace fovea {
namespace {

constexpr Index pool_size = 4000;
/// Each stump is the best of this many features, which is faster and varies them more.
constexpr Index features_per_stump = 256;
constexpr int bins = 128;
/// A feature is rarely more than a few times the window's contrast, so bins are finest near zero.
int bin_of(float value) {
  return std::min(bins - 1, static_cast<int>(bins / 2.0F * (1 + value / (1 + std::abs(value)))));
}
float top_of(int bin) {
  const float squashed = 2.0F * static_cast<float>(bin + 1) / bins - 1;
  return squashed / (1 - std::abs(squashed));
}

/// features x examples
Array<std::uint8_t> binned_values(const std::vector<HaarFeature>& pool, const Tensor& positives,
                                  const Tensor& negatives, const WindowShape& window,
                                  const Context& context) {
  Array<std::uint8_t> binned({std::ssize(pool), positives.rows() + negatives.rows()});
  const Matrix<std::uint8_t> out = binned.matrix();
  context.parallel_chunks(out.cols, 256, [&](Index first, Index count) {
    HaarIntegrals integrals(window.rows + 2, window.cols + 2);
    const auto contrast = integrals.contrast_lookup(window);
    std::vector<HaarIntegrals::Lookup> lookups(pool.size());
    for (std::size_t f = 0; f < pool.size(); ++f) lookups[f] = integrals.lookup(pool[f]);
    for (Index i = first; i < first + count; ++i) {
      const auto patch = i < positives.rows()
                             ? positives.matrix<std::uint8_t>().row(i)
                             : negatives.matrix<std::uint8_t>().row(i - positives.rows());
      integrals.set({patch.data(), window.rows + 2, window.cols + 2});
      for (Index f = 0; f < out.rows; ++f)
        out(f, i) = bin_of(integrals.value(lookups[f], contrast));
    }
  });
  return binned;
}

struct Split {
  double gain = -1;
  Index feature = 0;
  int bin = 0;
  float below = 0;
  float above = 0;
};

/// The least-squares stump. The positives come first.
Split best_split(std::span<const std::uint8_t> values, std::span<const float> weights,
                 Index positives) {
  std::array<float, bins> plus{};
  std::array<float, bins> minus{};
  for (Index i = 0; i < positives; ++i) plus[values[i]] += weights[i];
  for (Index i = positives; i < std::ssize(values); ++i) minus[values[i]] += weights[i];
  std::partial_sum(plus.begin(), plus.end(), plus.begin());
  std::partial_sum(minus.begin(), minus.end(), minus.begin());
  Split best;
  for (int bin = 0; bin + 1 < bins; ++bin) {
    constexpr float smoothing = 1e-4F;
    const float low = plus[bin] - minus[bin];
    const float high = plus.back() - minus.back() - low;
    const float below = low / (plus[bin] + minus[bin] + smoothing);
    const float above = high / (plus.back() + minus.back() - plus[bin] - minus[bin] + smoothing);
    const double gain = low * below + high * above;
    if (gain > best.gain) best = {gain, 0, bin, below, above};
  }
  return best;
}

}  // namespace

std::vector<Stump> boost_stumps(const Tensor& positives, const Tensor& negatives,
                                const WindowShape& window, const BoostOptions& options,
                                const Context& context) {
  Random random(options.seed);
  std::vector<HaarFeature> pool(pool_size);
  for (HaarFeature& feature : pool) feature = random_haar_feature(window, random);
  Array<std::uint8_t> binned = binned_values(pool, positives, negatives, window, context);
  const Matrix<const std::uint8_t> values = binned.matrix();
  std::vector<float> weights(values.cols, 0.5F / static_cast<float>(negatives.rows()));
  std::fill_n(weights.begin(), positives.rows(), 0.5F / static_cast<float>(positives.rows()));
  std::vector<float> totals(positives.rows());
  std::vector<Stump> stumps;
  while (std::ssize(stumps) < options.stumps) {
    const Index first = random.below(pool_size);
    std::vector<Split> splits(features_per_stump);
    context.parallel_chunks(features_per_stump, 16, [&](Index start, Index count) {
      for (Index i = start; i < start + count; ++i) {
        splits[i] = best_split(values.row((first + i) % pool_size), weights, positives.rows());
        splits[i].feature = (first + i) % pool_size;
      }
    });
    const Split best =
        *std::max_element(splits.begin(), splits.end(),
                          [](const Split& a, const Split& b) { return a.gain < b.gain; });
    for (Index i = 0; i < values.cols; ++i) {
      const float vote = values(best.feature, i) > best.bin ? best.above : best.below;
      if (i < positives.rows()) totals[i] += vote;
      weights[i] = std::max(weights[i] * std::exp(i < positives.rows() ? -vote : vote), 1e-30F);
    }
    const auto sum = static_cast<float>(std::accumulate(weights.begin(), weights.end(), 0.0));
    for (float& weight : weights) weight /= sum;
    const float lowest = std::min(0.0F, *std::min_element(totals.begin(), totals.end()));
    stumps.push_back(
        {pool[best.feature], top_of(best.bin), best.below, best.above, lowest - options.slack});
  }
  return stumps;
}

}  // namespace fovea
