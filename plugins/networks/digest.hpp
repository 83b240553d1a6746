#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace fovea {

/// In hexadecimal digits. A Git commit or blob is named by a SHA-1.
inline constexpr std::size_t sha1_length = 40;
inline constexpr std::size_t sha256_length = 64;

/// Whether `text` is exactly `length` lowercase hexadecimal digits.
bool is_hex_digest(std::string_view text, std::size_t length);

std::string compute_sha256(std::string_view bytes);

/// `digest` is a SHA-256, as the hub gives for large files, or the Git blob hash of a small one.
bool matches_digest(std::string_view bytes, std::string_view digest);

}  // namespace fovea
