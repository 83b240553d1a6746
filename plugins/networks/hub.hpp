// Model repositories on Hugging Face, and the local copies of their files.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "fovea/context.hpp"

namespace fovea {

/// Throws Error if the bytes are not of the expected format. Such a download is not cached.
using FormatCheck = std::function<void(std::string_view)>;

struct HubName {
  /// Parses OWNER/MODEL[@REVISION][/FILE] or OWNER/MODEL/FILE@REVISION. Returns nothing if `name`
  /// can only be a path.
  static std::optional<HubName> parse(std::string name);

  std::string repository;
  std::string revision = "main";
  std::string file{};
};

/// One revision of a repository. The first file that is read pins the revision to a commit, also
/// for later runs. Files come from Fovea's cache, huggingface_hub's cache or the network.
class HubRepository {
 public:
  HubRepository(const HubName& name, const Context& context);

  std::string read_file(const std::string& file, const FormatCheck& check_format);
  /// Returns nothing if the repository has no such file.
  std::optional<std::string> read_optional_file(const std::string& file,
                                                const FormatCheck& check_format);

  /// The pinned commit, or the requested revision if no server has named a commit.
  const std::string& get_revision() const { return commit_.empty() ? name_.revision : commit_; }

 private:
  std::optional<std::string> read_cached_file(const std::string& file);
  std::optional<std::string> read_huggingface_file(const std::string& file);
  std::optional<std::string> read_unversioned_file(const std::string& file,
                                                   const FormatCheck& check_format);
  std::optional<std::string> download_into_cache(const std::string& file,
                                                 const FormatCheck& check_format, bool is_optional);
  void write_cache_file(const std::filesystem::path& path, std::string_view bytes) const;
  std::filesystem::path get_index_path() const;

  HubName name_;
  const Context& context_;
  std::filesystem::path directory_;
  std::string commit_;
  /// The SHA-256 for each URL-encoded file name, or "" if the repository has no such file.
  std::map<std::string, std::string> digests_;
  /// Whether a file came from a cache that need not contain the configuration files.
  bool has_imported_file_ = false;
  bool is_unreachable_ = false;
};

}  // namespace fovea
