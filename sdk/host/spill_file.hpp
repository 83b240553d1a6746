#pragma once

#include <memory>
#include <span>
#include <string>

#include "fovea/tensor.hpp"

namespace fovea::host {

/// A file with no name, so nothing is left of it however the process ends. It lies in $TMPDIR or
/// else in /var/tmp, since /tmp is often memory itself.
class SpillFile {
 public:
  SpillFile();
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  void write(Index offset, std::span<const char> bytes);
  /// The first bytes, all of which have been written. The mapping outlives this object.
  std::shared_ptr<char> map(Index size) const;

 private:
  [[noreturn]] void fail() const;

  std::string folder_;
  int descriptor_ = -1;
};

}  // namespace fovea::host
