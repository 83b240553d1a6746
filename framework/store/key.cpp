#include "store/key.hpp"

#include <fmt/core.h>
#include <xxhash.h>
#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <ios>
#include <set>
#include <string>
#include <string_view>
#include <system_error>

namespace fovea {

Key Key::with(std::string_view bytes) const {
  const XXH128_hash_t own = XXH3_128bits(bytes.data(), bytes.size());
  const std::array<std::uint64_t, 4> both{bits_[0], bits_[1], own.low64, own.high64};
  const XXH128_hash_t joined = XXH3_128bits(both.data(), sizeof both);
  Key next;
  next.bits_ = {joined.low64, joined.high64};
  return next;
}

Key Key::with(const Value& value) const {
  Key key = with(value.type());
  for (const auto& [name, tensor] : value.fields()) {
    key = key.with(message(name, ":", name_of(tensor.dtype()), ":", tensor.shape().text()))
              .with(std::string_view(tensor.bytes().data(), tensor.bytes().size()));
  }
  return key;
}

Key Key::with_content(const fs::path& path) const {
  std::error_code absent;
  std::set<fs::path> files{path};
  for (const auto& entry : fs::directory_iterator(path, absent)) files.insert(entry.path());
  Key key = *this;
  std::string block(1 << 20, '\0');
  for (const fs::path& file : files) {
    if (!fs::is_regular_file(file, absent)) continue;
    key = key.with(file.filename().native());
    for (std::ifstream in(file, std::ios::binary);
         in.read(block.data(), std::ssize(block)).gcount() > 0;)
      key = key.with(std::string_view(block.data(), in.gcount()));
  }
  return key;
}

std::string Key::hex() const {
  return fmt::format("{:016x}{:016x}", bits_[0], bits_[1]);
}

}  // namespace fovea
