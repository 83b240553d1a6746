// Hashes of an image's decoded pixels, which do not depend on its file format.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "fovea/tensor.hpp"

namespace fovea {

struct Image;

struct Fingerprint {
  static constexpr int bit_count = 256;

  /// Equal for equal pixels. 0 for an item without an image.
  std::uint64_t pixel_hash = 0;
  /// A SimHash of the gradients of a 16 x 16 thumbnail. All 0 for a smaller or a uniform image.
  std::array<std::uint64_t, bit_count / 64> perceptual_hash{};
  /// The means of blue minus green and of red minus green, with white at 255.
  std::array<std::int32_t, 2> chroma{};

  bool has_perceptual_hash() const { return perceptual_hash != decltype(perceptual_hash){}; }
  auto operator<=>(const Fingerprint&) const = default;
};

Fingerprint compute_fingerprint(const Image& image);

/// The Hamming distance of the perceptual hashes, which is about half of `bit_count` for unrelated
/// images; or `bit_count` for two color images whose mean colors differ.
int compute_distance(const Fingerprint& first, const Fingerprint& second);

/// An i64 matrix with one row for each fingerprint.
Tensor pack_fingerprints(std::span<const Fingerprint> fingerprints);
/// Throws if `packed` has another element type or row length.
std::vector<Fingerprint> unpack_fingerprints(const Tensor& packed);

}  // namespace fovea
