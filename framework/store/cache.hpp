#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/key.hpp"

namespace fovea {

/// Results on disk, by the hash of what made them. Any threads and processes may share one. It
/// never throws: an entry that is missing or damaged is a miss, and one that cannot be written is
/// dropped.
class Cache {
 public:
  /// $XDG_CACHE_HOME/fovea/results
  static fs::path usual_folder();
  /// In bytes, from $FOVEA_CACHE_GB.
  static std::uintmax_t usual_limit();

  /// `on_trouble` hears once why it has stopped writing.
  Cache(fs::path folder, std::uintmax_t limit,
        std::function<void(const std::string&)> on_trouble = {});
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  /// Entries stand on shelves, so that one look tells whether any of a kind are there.
  bool has_shelf(const Key& shelf) const;
  std::optional<std::vector<Value>> read(const Key& shelf, const Key& entry) const;
  /// A `minor` entry is dropped once this object has written half the limit, or a large run would
  /// push out its own first items before they were ever read.
  void write(const Key& shelf, const Key& entry, std::span<const Value> values, bool minor);

  /// About what it costs to read a value back.
  static double seconds_to_read(std::span<const Value> values);
  static bool is_worth_keeping(std::span<const Value> values, double seconds_to_compute);

  struct Usage {
    std::uintmax_t entries = 0;
    std::uintmax_t bytes = 0;
  };
  /// Removes the entries that were used longest ago until at most `bytes` are left.
  Usage shrink_to(std::uintmax_t bytes);
  /// If `file` is on the cache's file system, evicts entries until `bytes` are available there.
  void make_space_for(const fs::path& file, std::uintmax_t bytes);

 private:
  void settle_accounts();
  void give_up(const std::string& reason);

  fs::path folder_;
  std::uintmax_t limit_;
  std::function<void(const std::string&)> on_trouble_;
  std::atomic<bool> writing_ = true;
  std::atomic<std::uintmax_t> written_ = 0;
  std::atomic<std::uintmax_t> unaccounted_ = 0;
  std::mutex accounts_mutex_;
};

}  // namespace fovea
