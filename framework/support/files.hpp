#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace fovea {

namespace fs = std::filesystem;

/// Throws the system's reason when the file cannot be read.
std::string read_file(const fs::path& path);

/// A file that is written under another name and takes its own in one step, so that a crash or a
/// full disk leaves the earlier one whole. Without `commit` it vanishes. If the target exists, only
/// the owner can read the file until `commit` gives it the permissions of the target.
class PendingFile {
 public:
  /// Creates the folder if need be. Throws at once if the file could not be written there.
  explicit PendingFile(const fs::path& target);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  /// For libraries that write by name. It has the target's extension.
  const fs::path& path() const { return partial_; }
  void append(std::string_view bytes);
  void write_at(std::size_t offset, std::string_view bytes);
  /// Within an OutputTransaction, the rename is deferred.
  void commit();

  /// For a process that is about to end without unwinding. No file can be started afterwards.
  static void abandon_all();

 private:
  [[noreturn]] void fail() const;

  fs::path requested_path_;
  fs::path target_;  ///< with a symbolic link resolved
  fs::path partial_;
  int descriptor_ = -1;
  std::size_t size_ = 0;
};

void write_file(const fs::path& path, std::string_view bytes);

/// While it exists, every PendingFile below a directory keeps its temporary name until `commit`,
/// so that the directory never holds files from two runs. A process can have one at a time.
class OutputTransaction {
 public:
  /// An empty `directory` defers nothing.
  explicit OutputTransaction(const fs::path& directory);
  OutputTransaction(const OutputTransaction&) = delete;
  OutputTransaction& operator=(const OutputTransaction&) = delete;
  /// Removes the uncommitted files.
  ~OutputTransaction();

  void commit();

  /// Calls `callback` after the commit if `path` is within a transaction, and otherwise at once.
  static void call_after_commit(const fs::path& path, std::function<void()> callback);

 private:
  friend PendingFile;
  struct Rename {
    fs::path source;
    fs::path target;
  };

  bool contains(const fs::path& path) const;

  fs::path directory_;
  std::vector<Rename> renames_;
  std::vector<std::function<void()>> callbacks_;
};

}  // namespace fovea
