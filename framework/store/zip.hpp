#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "fovea/tensor.hpp"
#include "support/files.hpp"

struct zip;

namespace fovea {

/// An entry's bytes as a head and a body, so that a large body need not be copied to gain a head.
struct ZipEntry {
  std::string name;
  std::string head;
  Tensor body{};
};

/// Writes atomically, without compression or times: equal entries give equal files.
void write_zip(const std::vector<ZipEntry>& entries, const fs::path& file);

class ZipReader {
 public:
  explicit ZipReader(const fs::path& file);

  /// The entry's bytes, aligned to 64. Throws if it is missing, damaged or was already read, or
  /// if the total that was read would exceed 100 times the size of the file.
  Tensor read(const std::string& name) const;

 private:
  std::shared_ptr<zip> archive_;
  mutable std::uintmax_t remaining_bytes_;
  mutable std::set<std::uint64_t> visited_indices_;
};

}  // namespace fovea
