#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <string>

#include "fovea/tensor.hpp"
#include "support/files.hpp"

namespace fovea {

/// Such as "512M" or "1.5 GB", in powers of 1024. Throws UsageError.
Index bytes_in(const std::string& size);

/// The least of the machine's memory and the limits of this process's control groups.
Index usable_memory(const fs::path& root = "/");

/// Half of this process's part of `usable_memory`, which `process_count` processes share, or half
/// of what its RLIMIT_AS and RLIMIT_DATA leave, if that is less.
Index get_default_memory_budget(int process_count = 1);

/// How a run divides its bytes. What an estimator needs in `update` comes on top.
class MemoryBudget {
 public:
  /// With 0, the default budget.
  explicit MemoryBudget(Index bytes);

  /// Gathered rows; more go to disk.
  Index for_rows() const { return bytes_ / 2; }
  /// Values of the items in flight; new items then wait.
  Index for_items() const { return bytes_ / 4; }

  /// The last quarter is for scratch memory. A call that needs more than that runs alone.
  void reserve(Index bytes);
  void release(Index bytes);

 private:
  Index bytes_;
  Index reserved_ = 0;
  std::mutex mutex_;
  std::condition_variable released_;
};

}  // namespace fovea
