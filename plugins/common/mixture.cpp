#include "common/mixture.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <span>

#include "common/moments.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"

#define HWY_TARGET_INCLUDE "common/mixture.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

constexpr hn::ScalableTag<float> d;
constexpr Index lanes = hn::MaxLanes(d);
constexpr float least_log_share = -9.21F;

/// The row is padded to whole vectors.
void add_shares(const float* densities, Index count, Shares& shares) {
  auto best = hn::LoadU(d, densities);
  for (Index k = lanes; k < count; k += lanes) best = hn::Max(best, hn::LoadU(d, densities + k));
  const float most = hn::GetLane(hn::MaxOfLanes(d, best));
  if (!(std::abs(most) < FLT_MAX))
    throw Error("a descriptor is too large to square; scale them down");
  const std::size_t start = shares.values.size();
  const auto row = static_cast<int>(shares.likeliest.size());
  int likeliest = -1;
  float sum = 0;
  for (Index k = 0; k < count; k += lanes) {
    std::array<std::uint8_t, 8> mask{};
    hn::StoreMaskBits(d, hn::LoadU(d, densities + k) >= hn::Set(d, most + least_log_share),
                      mask.data());
    for (unsigned bits = mask[0] | mask[1] << 8; bits != 0; bits &= bits - 1) {
      const int component = static_cast<int>(k) + std::countr_zero(bits);
      if (likeliest < 0 && densities[component] == most) likeliest = component;
      shares.rows.push_back(row);
      shares.components.push_back(component);
      sum += shares.values.emplace_back(std::exp(densities[component] - most));
    }
  }
  for (float& share : std::span(shares.values).subspan(start)) share /= sum;
  shares.likeliest.push_back(std::max(likeliest, 0));
  shares.log_densities.push_back(most + std::log(sum));
}

void add_deviation(const float* point, const float* mean, float share, float* first, float* second,
                   Index length) {
  Index k = 0;
  for (; k + lanes <= length; k += lanes) {
    const auto deviation = hn::LoadU(d, point + k) - hn::LoadU(d, mean + k);
    const auto weighted = deviation * hn::Set(d, share);
    hn::StoreU(hn::LoadU(d, first + k) + weighted, d, first + k);
    hn::StoreU(hn::MulAdd(weighted, deviation, hn::LoadU(d, second + k)), d, second + k);
  }
  for (; k < length; ++k) {
    first[k] += share * (point[k] - mean[k]);
    second[k] += share * (point[k] - mean[k]) * (point[k] - mean[k]);
  }
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(add_shares);
HWY_EXPORT(add_deviation);

Mixture::Mixture(const Gaussians& gaussians)
    : centre_(moments_of(gaussians.means.matrix<float>()).means) {
  constexpr Index widest_vector = 16;
  const auto means = gaussians.means.matrix<float>();
  const auto variances = gaussians.variances.matrix<float>();
  if (gaussians.means.size() == 0) throw Error("the mixture is empty");
  constants_.assign((means.rows + widest_vector - 1) / widest_vector * widest_vector, -INFINITY);
  Array<float> terms({std::ssize(constants_), 2 * means.cols}, 0);
  for (Index c = 0; c < means.rows; ++c) {
    double constant = std::log(gaussians.priors.values<float>()[c]);
    for (Index k = 0; k < means.cols; ++k) {
      const float mean = means(c, k) - centre_[k];
      terms.matrix()(c, k) = mean / variances(c, k);
      terms.matrix()(c, means.cols + k) = -0.5F / variances(c, k);
      constant -=
          (mean * mean / variances(c, k) + std::log(2 * std::numbers::pi * variances(c, k))) / 2;
    }
    if (!std::isfinite(constant)) throw Error("a variance or prior of the mixture is not above 0");
    constants_[c] = static_cast<float>(constant);
  }
  terms_ = PackedRows(terms.matrix());
}

Shares Mixture::shares(Matrix<const float> points) const {
  constexpr Index block_rows = 32;
  const Index length = std::ssize(centre_);
  if (points.rows > 0 && points.cols != length)
    throw Error("the descriptors have ", points.cols,
                " values each, and the mixture was fitted on ", length);
  Array<float> powers({block_rows, 2 * length});
  Array<float> densities({block_rows, std::ssize(constants_)});
  Shares found;
  for (Index first = 0; first < points.rows; first += block_rows) {
    const auto block = points.slice(first, block_rows);
    for (Index row = 0; row < block.rows; ++row) {
      float* out = &powers[row * 2 * length];
      centre_and_scale(block.row(row), centre_, 1, {out, out + length});
      std::transform(out, out + length, out + length, [](float x) { return x * x; });
    }
    terms_.products(powers.matrix().slice(0, block.rows), densities.matrix().slice(0, block.rows),
                    constants_);
    for (Index row = 0; row < block.rows; ++row)
      HWY_DYNAMIC_DISPATCH(add_shares)(&densities.matrix()(row, 0), std::ssize(constants_), found);
  }
  return found;
}

Deviations::Deviations(Matrix<const float> points, Matrix<const float> means,
                       std::span<const int> rows, std::span<const int> components,
                       std::span<const float> shares)
    : counts(means.rows), first({means.rows, means.cols}, 0), second({means.rows, means.cols}, 0) {
  if (!shares.empty() && points.cols != means.cols)
    throw Error("the descriptors and the means differ in length");
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const Index at = components[i] * means.cols;
    counts[components[i]] += shares[i];
    HWY_DYNAMIC_DISPATCH(add_deviation)
    (&points(rows[i], 0), means.data + at, shares[i], &first[at], &second[at], means.cols);
  }
}

}  // namespace fovea
#endif
