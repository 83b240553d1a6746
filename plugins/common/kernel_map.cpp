#include "common/kernel_map.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <span>
#include <type_traits>
#include <vector>

namespace fovea {
namespace {

using std::numbers::pi;

// A float's leading bits index a table with 16 entries an octave; the others interpolate.
constexpr int fraction_bits = 19;
constexpr std::uint32_t table_rows = (1U << (31 - fraction_bits)) + 1;

/// The kernel of two values with the geometric mean 1 whose logarithms differ by `lambda`.
double signature(AdditiveKernel kernel, double lambda) {
  const double root = std::exp(lambda / 2);
  switch (kernel) {
    case AdditiveKernel::chi2:
      return 2 / (root + 1 / root);
    case AdditiveKernel::intersection:
      return std::min(root, 1 / root);
    default:
      return (root * std::log2(1 + 1 / (root * root)) + std::log2(1 + root * root) / root) / 2;
  }
}

/// The periods that VLFeat's authors fitted for each order.
double period_of(AdditiveKernel kernel, int order) {
  switch (kernel) {
    case AdditiveKernel::chi2:
      return 8.80 * std::sqrt(order + 4.44) - 12.6;
    case AdditiveKernel::intersection:
      return 2.00 * std::log(order + 0.99) + 3.52;
    default:
      return 9.63 * std::sqrt(order + 1.0) - 2.93;
  }
}

struct Harmonic {
  double frequency;
  double amplitude;
};

/// The first terms, with positive coefficients, of the signature's Fourier series over one period.
std::vector<Harmonic> harmonics(AdditiveKernel kernel, int order) {
  constexpr int samples = 512;
  const double period = period_of(kernel, order);
  std::vector<Harmonic> terms;
  for (int multiple = 0; std::ssize(terms) <= order; ++multiple) {
    const double frequency = 2 * pi * multiple / period;
    double mean = 0;
    for (int i = 0; i < samples; ++i) {
      const double lambda = (i + 0.5) / samples * period / 2;
      mean += signature(kernel, lambda) * std::cos(frequency * lambda) / samples;
    }
    if (mean > 0) terms.push_back({frequency, std::sqrt(multiple == 0 ? mean : 2 * mean)});
  }
  return terms;
}

}  // namespace

KernelMap::KernelMap(AdditiveKernel kernel, int order, double gamma)
    : expansion_(2 * order + 1), table_(table_rows * expansion_) {
  const std::vector<Harmonic> terms = harmonics(kernel, order);
  float* out = &table_[expansion_];  // the first row, for 0, stays zeros
  for (std::uint32_t row = 1; row < table_rows; ++row) {
    const double logarithm =
        std::log(std::bit_cast<float>(std::min(row, table_rows - 2) << fraction_bits));
    const double size = std::exp(gamma / 2 * logarithm);
    for (const auto& [frequency, amplitude] : terms) {
      *out++ = static_cast<float>(size * amplitude * std::cos(frequency * logarithm));
      if (frequency > 0)
        *out++ = static_cast<float>(size * amplitude * std::sin(frequency * logarithm));
    }
  }
}

void KernelMap::apply(std::span<const float> values, float* features) const {
  constexpr std::uint32_t steps = 1U << fraction_bits;
  const auto expand = [&](auto expansion) {
    for (const float value : values) {
      const auto bits = std::bit_cast<std::uint32_t>(std::abs(value));
      const float* below = &table_[bits / steps * expansion];
      const float sign = std::copysign(1.0F, value);
      const float fraction = static_cast<float>(bits % steps) / steps;
      for (Index k = 0; k < expansion; ++k)
        features[k] = sign * (below[k] + fraction * (below[k + expansion] - below[k]));
      features += expansion;
    }
  };
  if (expansion_ == 3)
    expand(std::integral_constant<Index, 3>());
  else
    expand(expansion_);
}

}  // namespace fovea
