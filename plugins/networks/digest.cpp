#include "networks/digest.hpp"

#include <openssl/evp.h>
#include <array>
#include <cstddef>
#include <format>
#include <span>
#include <string>
#include <string_view>

#include "fovea/error.hpp"

namespace fovea {
namespace {

std::string compute_hex_digest(std::string_view bytes, const EVP_MD* algorithm) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, algorithm, nullptr) == 0)
    throw FatalError("OpenSSL cannot compute ", EVP_MD_name(algorithm));
  std::string hex;
  for (const unsigned char byte : std::span(digest).first(size)) hex += std::format("{:02x}", byte);
  return hex;
}

}  // namespace

bool is_hex_digest(std::string_view text, std::size_t length) {
  return text.size() == length && text.find_first_not_of("0123456789abcdef") == text.npos;
}

std::string compute_sha256(std::string_view bytes) {
  return compute_hex_digest(bytes, EVP_sha256());
}

bool matches_digest(std::string_view bytes, std::string_view digest) {
  if (digest.size() == sha256_length) return compute_sha256(bytes) == digest;
  const std::string git_object = std::format("blob {}{}{}", bytes.size(), '\0', bytes);
  return compute_hex_digest(git_object, EVP_sha1()) == digest;
}

}  // namespace fovea
