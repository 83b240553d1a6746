#include "common/exponential.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#define HWY_TARGET_INCLUDE "common/exponential.cpp"
#include <hwy/foreach_target.h>
// The others must follow it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

template <class Function>
HWY_INLINE void transform(float* values, std::size_t size, const Function& function) {
  const hn::ScalableTag<float> d;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  std::array<float, lanes> rest{};
  const std::size_t whole = size / lanes * lanes;
  std::copy(values + whole, values + size, rest.begin());
  for (std::size_t k = 0; k < size; k += lanes) {
    float* part = k < whole ? values + k : rest.data();
    hn::StoreU(function(d, hn::LoadU(d, part)), d, part);
  }
  std::copy_n(rest.begin(), size - whole, values + whole);
}

void exponentiate(float* values, std::size_t size) {
  transform(values, size,
            [](auto d, auto x) HWY_ATTR { return hn::Exp(d, hn::Max(x, hn::Set(d, -50))); });
}

void logarithms(float* values, std::size_t size) {
  transform(values, size, [](auto d, auto x) HWY_ATTR { return hn::Log(d, x); });
}

void signed_roots(float* values, std::size_t size) {
  transform(values, size,
            [](auto /*d*/, auto x) HWY_ATTR { return hn::CopySign(hn::Sqrt(hn::Abs(x)), x); });
}

void sigmoids(float* values, std::size_t size) {
  transform(values, size, [](auto d, auto x) HWY_ATTR {
    return hn::Set(d, 1) /
           (hn::Set(d, 1) + hn::Exp(d, hn::Clamp(hn::Neg(x), hn::Set(d, -30), hn::Set(d, 30))));
  });
}

}  // namespace

}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(exponentiate);
HWY_EXPORT(logarithms);
HWY_EXPORT(signed_roots);
HWY_EXPORT(sigmoids);

void signed_power(std::span<float> values, float power) {
  if (power == 0.5F) {
    HWY_DYNAMIC_DISPATCH(signed_roots)(values.data(), values.size());
  } else if (power != 1) {
    for (float& value : values) value = std::copysign(std::pow(std::abs(value), power), value);
  }
}

void logarithms(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(logarithms)(values.data(), values.size());
}

void sigmoids(std::span<float> logits) {
  HWY_DYNAMIC_DISPATCH(sigmoids)(logits.data(), logits.size());
}

void exponentiate(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(exponentiate)(values.data(), values.size());
}

void softmax_rows(Matrix<float> logits, std::span<float> log_sums) {
  for (Index i = 0; i < logits.rows; ++i) {
    const std::span<float> row = logits.row(i);
    const float most = log_sums[i] = *std::max_element(row.begin(), row.end());
    for (float& logit : row) logit -= most;
  }
  exponentiate({logits.data, logits.data + logits.rows * logits.cols});
  for (Index i = 0; i < logits.rows; ++i) {
    const std::span<float> row = logits.row(i);
    const float sum = std::reduce(row.begin(), row.end());
    for (float& share : row) share *= 1 / sum;
    log_sums[i] += std::log(sum);
  }
}

float softmax(std::span<float> logits) {
  float log_sum = 0;
  softmax_rows({logits.data(), 1, std::ssize(logits)}, {&log_sum, 1});
  return log_sum;
}

// The best is left out of the sum, or the others' share would be lost in rounding.
void to_log_odds(std::span<float> scores) {
  const auto best = std::max_element(scores.begin(), scores.end());
  std::vector<float> shares(scores.begin(), scores.end());
  shares[best - scores.begin()] = impossible;
  const float others = softmax(shares);
  const float best_odds = *best - others;
  const float all = std::max(*best, others) + std::log1p(std::exp(-std::abs(best_odds)));
  const float share_of_others = sigmoid(-best_odds);
  for (std::size_t c = 0; c < scores.size(); ++c) {
    const float share = shares[c] * share_of_others;
    scores[c] -= all + (share < 1e-4F ? -share : std::log1p(-std::min(share, 0.5F)));
  }
  *best = best_odds;
}

float sigmoid(float logit) {
  return 1 / (1 + std::exp(-std::clamp(logit, -50.0F, 50.0F)));
}

void to_probabilities(std::span<float> logits, bool exclusive) {
  if (exclusive)
    softmax(logits);
  else
    std::transform(logits.begin(), logits.end(), logits.begin(), sigmoid);
}

}  // namespace fovea
#endif
