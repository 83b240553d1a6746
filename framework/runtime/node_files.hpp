#pragma once

#include <exception>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/files.hpp"

namespace fovea {

/// The files that nodes write into the caller's folder. Without a folder, or after an error, the
/// paths are null; `commit` then throws that error, which could not cross a plugin.
class NodeFiles {
 public:
  explicit NodeFiles(fs::path folder) : folder_(std::move(folder)) {}

  /// FOLDER/NODE.suffix
  const char* for_node(std::string_view node, std::string_view suffix) noexcept;
  /// FOLDER/NODE/STEM.suffix, numbered if another item has that stem. It commits the node's last
  /// one.
  const char* for_item(std::string_view node, std::string_view item,
                       std::string_view suffix) noexcept;

  /// Returns the files and folders that were written.
  std::set<fs::path> commit();

 private:
  struct Open {
    std::string item;
    std::unique_ptr<PendingFile> file;
  };

  const char* open(const fs::path& place, std::string_view item, std::string_view suffix) noexcept;
  fs::path unused_name(const fs::path& folder, std::string_view item, std::string_view suffix);
  void close(const fs::path& place, Open& open);

  fs::path folder_;
  std::mutex mutex_;
  std::map<fs::path, Open> open_;
  std::map<fs::path, int> names_;
  std::set<fs::path> written_;
  std::exception_ptr error_;
};

}  // namespace fovea
