#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "fovea/value.hpp"
#include "support/files.hpp"

namespace fovea {

/// A 128-bit hash of all that went into a result.
class Key {
 public:
  /// Each gives the key of this one followed by more.
  Key with(std::string_view bytes) const;
  Key with(const Key& other) const { return with_bytes_of(other.bits_); }
  Key with(std::uint64_t number) const { return with_bytes_of(number); }
  Key with(const Value& value) const;
  /// Of a file's content, or of that of the files directly in a folder.
  Key with_content(const fs::path& path) const;

  std::string hex() const;
  bool operator==(const Key&) const = default;

 private:
  template <class T>
  Key with_bytes_of(const T& plain) const {
    return with(std::string_view(reinterpret_cast<const char*>(&plain), sizeof plain));
  }

  std::array<std::uint64_t, 2> bits_{};
};

}  // namespace fovea
