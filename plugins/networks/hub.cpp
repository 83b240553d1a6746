#include "networks/hub.hpp"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <ios>
#include <nlohmann/json.hpp>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "common/files.hpp"
#include "networks/digest.hpp"
#include "networks/download.hpp"
#include "networks/hub_settings.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

/// Whether every segment of `path` is safe in a URL and below a cache directory.
bool is_plain_path(const fs::path& path) {
  return !path.empty() && std::ranges::all_of(path, [](const fs::path& segment) {
    const std::string& text = segment.native();
    return !text.empty() && text[0] != '.' && std::ranges::all_of(text, [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
    });
  });
}

bool has_weights_suffix(std::string_view name) {
  return name.ends_with(".onnx") || name.ends_with(".safetensors");
}

/// Splits `text` at the slash after `segment_count` segments. The second part is empty without one.
std::pair<std::string, std::string> split_segments(const std::string& text, int segment_count) {
  std::size_t start = 0;
  for (int i = 0; i < segment_count; ++i) {
    start = text.find('/', start) + 1;
    if (start == 0) return {text, ""};
  }
  return {text.substr(0, start - 1), text.substr(start)};
}

std::string encode_url_path(const fs::path& path) {
  fs::path encoded;
  for (const fs::path& segment : path) encoded /= encode_url_segment(segment.native());
  return encoded;
}

/// Returns nothing if `path` is missing, or is named by a digest that its content does not match.
std::optional<std::string> read_blob(const fs::path& path, const Context& context) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return std::nullopt;
  std::string bytes = read_named(path);
  const std::string name = fs::canonical(path, error).filename();
  const bool is_digest = is_hex_digest(name, sha256_length) || is_hex_digest(name, sha1_length);
  if (!is_digest || matches_digest(bytes, name)) return bytes;
  context.warn(message(path.string(), " is damaged"));
  return std::nullopt;
}

fs::path get_huggingface_directory(const fs::path& repository) {
  return get_huggingface_cache_directory() / message("models--", repository.parent_path().string(),
                                                     "--", repository.filename().string());
}

}  // namespace

std::optional<HubName> HubName::parse(std::string name) {
  HubName parsed;
  if (const std::size_t separator = name.find('@'); separator != name.npos) {
    parsed.revision = name.substr(separator + 1);
    name.resize(separator);
    if (has_weights_suffix(parsed.revision)) {
      if (!split_segments(name, 2).second.empty()) return std::nullopt;
      // As in refs/pr/1.
      auto [revision, file] =
          split_segments(parsed.revision, parsed.revision.starts_with("refs/") ? 3 : 1);
      if (file.empty()) return std::nullopt;
      parsed.revision = revision;
      name += "/" + file;
    }
  }
  auto [repository, file] = split_segments(name, 2);
  const bool has_file = !file.empty();
  if (!is_plain_path(name) || !is_plain_path(parsed.revision) || !repository.contains('/') ||
      has_file != has_weights_suffix(name) || (has_file && fs::exists(*fs::path(name).begin())))
    return std::nullopt;
  parsed.repository = std::move(repository);
  parsed.file = std::move(file);
  return parsed;
}

HubRepository::HubRepository(const HubName& name, const Context& context)
    : name_(name), context_(context), directory_(get_download_directory() / name.repository) {
  try {
    const auto index = nlohmann::json::parse(read_bytes(get_index_path()));
    index.at("commit").get_to(commit_);
    index.at("files").get_to(digests_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nothing is cached yet
  } catch (const nlohmann::json::exception&) {
    context.warn(message(get_index_path().string(), " is damaged"));
  }
  if (is_hex_digest(name.revision, sha1_length)) commit_ = name.revision;
}

std::string HubRepository::read_file(const std::string& file, const FormatCheck& check_format) {
  if (auto bytes = read_cached_file(file)) return std::move(*bytes);
  try {
    return download_into_cache(file, check_format, false).value();
  } catch (const ConnectionError&) {
    if (auto bytes = read_unversioned_file(file, check_format)) return std::move(*bytes);
    throw;
  }
}

std::optional<std::string> HubRepository::read_optional_file(const std::string& file,
                                                             const FormatCheck& check_format) {
  if (auto bytes = read_cached_file(file)) return bytes;
  std::error_code error;
  const auto entry = digests_.find(encode_url_path(file));
  if ((entry != digests_.end() && entry->second.empty()) ||
      fs::exists(get_huggingface_directory(name_.repository) / ".no_exist" / get_revision() / file,
                 error))
    return std::nullopt;
  try {
    if (!is_unreachable_) return download_into_cache(file, check_format, true);
  } catch (const ConnectionError&) {
    if (!has_imported_file_) throw;
  }
  context_.note(message(file, " of ", name_.repository, " is not in the offline cache"));
  return std::nullopt;
}

std::optional<std::string> HubRepository::read_cached_file(const std::string& file) {
  if (const auto entry = digests_.find(encode_url_path(file));
      entry != digests_.end() && is_hex_digest(entry->second, sha256_length)) {
    if (auto bytes = read_blob(directory_ / "@blobs" / entry->second, context_)) return bytes;
  }
  return read_huggingface_file(file);
}

std::optional<std::string> HubRepository::read_huggingface_file(const std::string& file) {
  const fs::path directory = get_huggingface_directory(name_.repository);
  std::string commit = commit_;
  if (commit.empty() && digests_.empty())
    std::ifstream(directory / "refs" / name_.revision) >> commit;
  if (!is_hex_digest(commit, sha1_length)) return std::nullopt;
  auto bytes = read_blob(directory / "snapshots" / commit / file, context_);
  if (bytes) {
    commit_ = commit;
    has_imported_file_ = true;
  }
  return bytes;
}

/// Fovea 0.1.0 cached the main branch as FILE/SHA256, without a commit or a format check.
std::optional<std::string> HubRepository::read_unversioned_file(const std::string& file,
                                                                const FormatCheck& check_format) {
  if (get_revision() != "main") return std::nullopt;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(directory_ / file, error)) {
    if (!is_hex_digest(entry.path().filename().native(), sha256_length)) continue;
    auto bytes = read_blob(entry.path(), context_);
    if (!bytes || is_html(*bytes)) continue;
    check_format(*bytes);
    has_imported_file_ = true;
    return bytes;
  }
  return std::nullopt;
}

std::optional<std::string> HubRepository::download_into_cache(const std::string& file,
                                                              const FormatCheck& check_format,
                                                              bool is_optional) {
  // Stays set if a ConnectionError is thrown.
  is_unreachable_ = true;
  if (is_hub_offline()) {
    throw ConnectionError(file, " of ", name_.repository,
                          " has not been downloaded, and HF_HUB_OFFLINE is set. Unset it, or give "
                          "a file as 'weights'");
  }
  const HttpServer server = read_hub_endpoint();
  const std::string encoded_file = encode_url_path(file);
  const std::string url = message(server.base_url, "/", name_.repository, "/resolve/",
                                  encode_url_segment(get_revision()), "/", encoded_file);
  if (!is_optional) context_.note(message("downloading ", name_.repository, "/", file));
  std::optional<Download> download = download_file(server, url, context_);
  is_unreachable_ = false;
  if (!download && !is_optional)
    throw Error("the server answers 404 for ", url, ". Check the model, revision and file name");
  if (download) {
    check_format(download->bytes);
    if (commit_.empty()) commit_ = download->commit;
  }
  const std::string& digest = digests_[encoded_file] =
      download ? compute_sha256(download->bytes) : "";
  if (download) write_cache_file(directory_ / "@blobs" / digest, download->bytes);
  write_cache_file(get_index_path(),
                   nlohmann::json{{"commit", commit_}, {"files", digests_}}.dump(2));
  return download ? std::optional(std::move(download->bytes)) : std::nullopt;
}

/// Atomic, so concurrent runs need no lock.
void HubRepository::write_cache_file(const fs::path& path, std::string_view bytes) const {
  const fs::path temporary_path = directory_ / message("@partial.", std::random_device()());
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  std::ofstream stream(temporary_path, std::ios::binary);
  stream << bytes;
  stream.close();
  if (stream) fs::rename(temporary_path, path, error);
  if (!stream || error) context_.warn(message("cannot keep the download in ", directory_.string()));
  fs::remove(temporary_path, error);
}

fs::path HubRepository::get_index_path() const {
  return directory_ / message("@", encode_url_segment(name_.revision), ".json");
}

}  // namespace fovea
