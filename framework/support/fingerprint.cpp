#include "support/fingerprint.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "fovea/image.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

// Models store fingerprints, so these constants and the functions below are part of their format.
constexpr Index thumbnail_side = 16;
constexpr float min_gradient = 1e-4F;
constexpr int max_chroma_difference = 12;

using PackedFingerprint = std::array<Index, sizeof(Fingerprint) / sizeof(Index)>;
/// Rows x columns x BGR, from 0 to 1.
using Thumbnail = std::array<std::array<std::array<float, 3>, thumbnail_side>, thumbnail_side>;
using Projections = std::array<float, Fingerprint::bit_count>;

/// A gray image has the same hash with one channel as with three.
template <class T>
std::uint64_t hash_pixels(const Image& image) {
  std::span<const T> values = image.pixels.values<T>();
  std::vector<T> gray;
  if (image.channels() == 3) {
    for (std::size_t i = 0;
         i < values.size() && values[i] == values[i + 1] && values[i] == values[i + 2]; i += 3)
      gray.push_back(values[i]);
    if (3 * gray.size() == values.size()) values = gray;
  }
  return XXH3_64bits_withSeed(values.data(), values.size_bytes(),
                              mix(image.height(), image.width()));
}

/// Calls `visit` with each pixel index that `cell` covers on an axis, and its share of the cell.
template <class Visit>
void for_each_covered_pixel(Index cell, Index pixel_count, const Visit& visit) {
  // In units of 1 / thumbnail_side pixels.
  const Index start = cell * pixel_count;
  const Index end = start + pixel_count;
  for (Index pixel = start / thumbnail_side; pixel * thumbnail_side < end; ++pixel) {
    const Index overlap =
        std::min(end, (pixel + 1) * thumbnail_side) - std::max(start, pixel * thumbnail_side);
    visit(pixel, static_cast<float>(overlap) / static_cast<float>(pixel_count));
  }
}

template <class T>
Thumbnail compute_thumbnail(const Image& image) {
  const Index channel_count = image.channels();
  const Index row_length = image.width() * channel_count;
  const T* pixels = image.pixels.values<T>().data();
  const float scale = 1 / image.white();
  std::vector<float> row_buffer(row_length);
  float* mean_row = row_buffer.data();
  Thumbnail thumbnail{};
  for (Index row = 0; row < thumbnail_side; ++row) {
    std::ranges::fill(row_buffer, 0.0F);
    for_each_covered_pixel(row, image.height(), [=](Index y, float weight) {
      const T* source = pixels + y * row_length;
      for (Index i = 0; i < row_length; ++i) mean_row[i] += weight * scale * source[i];
    });
    for (Index column = 0; column < thumbnail_side; ++column) {
      for_each_covered_pixel(column, image.width(), [&](Index x, float weight) {
        for (Index channel = 0; channel < 3; ++channel)
          thumbnail[row][column][channel] +=
              weight * mean_row[channel_count == 1 ? x : 3 * x + channel];
      });
    }
  }
  return thumbnail;
}

void apply_hadamard_transform(Projections& values) {
  for (std::size_t stride = 1; stride < values.size(); stride *= 2) {
    for (std::size_t start = 0; start < values.size(); start += 2 * stride) {
      for (std::size_t i = start; i < start + stride; ++i) {
        const float sum = values[i] + values[i + stride];
        values[i + stride] = values[i] - values[i + stride];
        values[i] = sum;
      }
    }
  }
}

/// Random signs and a Hadamard transform project the gradients on random directions. Their square
/// roots are taken first, so that a strong outline does not hide a difference in texture.
void set_perceptual_hash(const Thumbnail& thumbnail, Fingerprint& fingerprint) {
  const auto get_luma = [&](Index row, Index column) {
    const auto [blue, green, red] = thumbnail[row][column];
    return green + Image::blue_share * (blue - green) + Image::red_share * (red - green);
  };
  Projections projections{};
  std::size_t gradient_count = 0;
  float max_gradient = 0;
  const auto add_gradient = [&](float gradient) {
    const float sign = static_cast<float>(mix(0, gradient_count) & 2) - 1;
    projections[gradient_count++ % projections.size()] +=
        sign * std::copysign(std::sqrt(std::abs(gradient)), gradient);
    max_gradient = std::max(max_gradient, std::abs(gradient));
  };
  std::array<float, 2> chroma_sums{};
  for (Index row = 0; row < thumbnail_side; ++row) {
    for (Index column = 0; column < thumbnail_side; ++column) {
      if (row > 0) add_gradient(get_luma(row, column) - get_luma(row - 1, column));
      if (column > 0) add_gradient(get_luma(row, column) - get_luma(row, column - 1));
      const auto [blue, green, red] = thumbnail[row][column];
      chroma_sums = {chroma_sums[0] + blue - green, chroma_sums[1] + red - green};
    }
  }
  if (max_gradient < min_gradient || !std::isfinite(chroma_sums[0] + chroma_sums[1])) return;
  apply_hadamard_transform(projections);
  for (std::size_t bit = 0; bit < projections.size(); ++bit)
    fingerprint.perceptual_hash[bit / 64] |= std::uint64_t{projections[bit] > 0} << (bit % 64);
  std::ranges::transform(chroma_sums, fingerprint.chroma.begin(), [](float sum) {
    const float mean = sum / (thumbnail_side * thumbnail_side);
    return static_cast<std::int32_t>(std::lround(255 * std::clamp(mean, -1.0F, 1.0F)));
  });
}

template <class T>
Fingerprint compute_typed_fingerprint(const Image& image) {
  Fingerprint fingerprint{.pixel_hash = hash_pixels<T>(image)};
  if (std::min(image.height(), image.width()) >= thumbnail_side)
    set_perceptual_hash(compute_thumbnail<T>(image), fingerprint);
  return fingerprint;
}

}  // namespace

Fingerprint compute_fingerprint(const Image& image) {
  if (image.pixels.dtype() == DType::u8) return compute_typed_fingerprint<std::uint8_t>(image);
  return image.pixels.dtype() == DType::u16 ? compute_typed_fingerprint<std::uint16_t>(image)
                                            : compute_typed_fingerprint<float>(image);
}

int compute_distance(const Fingerprint& first, const Fingerprint& second) {
  const auto has_color = [](const Fingerprint& fingerprint) {
    return fingerprint.chroma[0] != 0 || fingerprint.chroma[1] != 0;
  };
  for (std::size_t i = 0; i < first.chroma.size() && has_color(first) && has_color(second); ++i) {
    if (std::abs(Index{first.chroma[i]} - second.chroma[i]) > max_chroma_difference)
      return Fingerprint::bit_count;
  }
  int distance = 0;
  for (std::size_t i = 0; i < first.perceptual_hash.size(); ++i)
    distance += std::popcount(first.perceptual_hash[i] ^ second.perceptual_hash[i]);
  return distance;
}

Tensor pack_fingerprints(std::span<const Fingerprint> fingerprints) {
  std::vector<Index> words;
  for (const Fingerprint& fingerprint : fingerprints)
    words.append_range(std::bit_cast<PackedFingerprint>(fingerprint));
  return Tensor::of(std::move(words), {std::ssize(fingerprints), std::ssize(PackedFingerprint())});
}

std::vector<Fingerprint> unpack_fingerprints(const Tensor& packed) {
  PackedFingerprint words{};
  if (packed.dtype() != DType::i64 || packed.cols() != std::ssize(words)) {
    throw Error("the fingerprints are ", name_of(packed.dtype()), " of shape ",
                packed.shape().text(), "; expected i64 with ", words.size(), " columns");
  }
  const auto matrix = packed.matrix<Index>();
  std::vector<Fingerprint> fingerprints;
  for (Index row = 0; row < matrix.rows; ++row) {
    std::ranges::copy(matrix.row(row), words.begin());
    fingerprints.push_back(std::bit_cast<Fingerprint>(words));
  }
  return fingerprints;
}

}  // namespace fovea
