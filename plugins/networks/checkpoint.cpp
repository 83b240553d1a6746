#include "networks/checkpoint.hpp"

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <ios>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "common/files.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

bool escapes_directory(const fs::path& relative_path) {
  return relative_path.empty() || relative_path.is_absolute() || *relative_path.begin() == "..";
}

[[noreturn]] void reject_location(const std::string& location) {
  throw Error("the model names a file outside its directory: ", location.c_str());
}

fs::path normalize_location(const std::string& location) {
  fs::path relative_path = fs::path(location).lexically_normal();
  if (location.contains('\0') || escapes_directory(relative_path)) reject_location(location);
  return relative_path;
}

/// Returns `length`, or the number of bytes after `offset`, if `file` contains that range.
std::uintmax_t check_byte_range(const fs::path& file, std::uintmax_t file_size,
                                std::uintmax_t offset, std::optional<std::uintmax_t> length) {
  if (offset > file_size || length.value_or(0) > file_size - offset) {
    throw Error(file.string(), " is truncated: the model reads ", length.value_or(0),
                " bytes at offset ", offset, " of ", file_size);
  }
  const std::uintmax_t byte_count = length.value_or(file_size - offset);
  if (byte_count > INT32_MAX) throw Error("a tensor in ", file.string(), " is larger than 2 GB");
  return byte_count;
}

class LocalCheckpoint : public Checkpoint {
 public:
  LocalCheckpoint(fs::path file, const Context& context)
      : file_(std::move(file)), context_(context) {}

  std::string read_weights(const FormatCheck& /*check_format*/) override {
    std::string bytes = read_named(file_);
    context_.embeds(file_);
    return bytes;
  }

  std::optional<std::string> read_config_file(const char* name,
                                              const FormatCheck& /*check_format*/) override {
    if (auto bytes = read_if_present(file_.parent_path() / name)) return bytes;
    const fs::path directory = fs::absolute(file_).lexically_normal().parent_path();
    if (directory.filename() != "onnx") return std::nullopt;
    return read_if_present(directory.parent_path() / name);
  }

  std::string read_external_data(const std::string& location, std::uintmax_t offset,
                                 std::optional<std::uintmax_t> length) override {
    const fs::path path = file_.parent_path() / normalize_location(location);
    if (!external_files_.contains(path)) {
      if (!fs::is_regular_file(path))
        throw Error("the model keeps weights in ", path.string(), ", which is missing");
      // In huggingface_hub's cache, both files are symbolic links into one other directory.
      const fs::path target = fs::canonical(path);
      const auto is_outside = [&](const fs::path& directory) {
        return escapes_directory(target.lexically_relative(directory));
      };
      if (is_outside(fs::canonical(fs::absolute(file_).parent_path())) &&
          is_outside(fs::canonical(file_).parent_path()))
        reject_location(location);
      external_files_.insert(path);
      context_.embeds(path);
    }
    std::string bytes(check_byte_range(path, fs::file_size(path), offset, length), '\0');
    if (!std::ifstream(path, std::ios::binary)
             .seekg(static_cast<std::streamoff>(offset))
             .read(bytes.data(), std::ssize(bytes)))
      throw Error("cannot read ", path.string());
    return bytes;
  }

 private:
  std::optional<std::string> read_if_present(const fs::path& path) const {
    // Also if it is missing: creating it must invalidate the cached fit.
    context_.embeds(path);
    return fs::exists(path) ? std::optional(read_named(path)) : std::nullopt;
  }

  fs::path file_;
  const Context& context_;
  std::set<fs::path> external_files_;
};

class HubCheckpoint : public Checkpoint {
 public:
  HubCheckpoint(const HubName& name, const Context& context)
      : name_(name), repository_(name, context), context_(context) {}

  std::string read_weights(const FormatCheck& check_format) override {
    std::string bytes = repository_.read_file(name_.file, check_format);
    context_.note(message("embeds ", get_pinned_name()));
    return bytes;
  }

  std::optional<std::string> read_config_file(const char* name,
                                              const FormatCheck& check_format) override {
    const fs::path directory = fs::path(name_.file).parent_path();
    auto bytes = repository_.read_optional_file(directory / name, check_format);
    if (bytes || directory.empty()) return bytes;
    return repository_.read_optional_file(name, check_format);
  }

  std::string read_external_data(const std::string& location, std::uintmax_t offset,
                                 std::optional<std::uintmax_t> length) override {
    const fs::path path = fs::path(name_.file).parent_path() / normalize_location(location);
    if (!external_files_.contains(path)) {
      external_files_[path] = repository_.read_file(path, [&](std::string_view bytes) {
        check_byte_range(path, bytes.size(), offset, length);
      });
    }
    const std::string& bytes = external_files_.at(path);
    return bytes.substr(offset, check_byte_range(path, bytes.size(), offset, length));
  }

  std::string get_pinned_name() const override {
    return message(name_.repository, "@", repository_.get_revision(), "/", name_.file);
  }

 private:
  HubName name_;
  HubRepository repository_;
  const Context& context_;
  std::map<fs::path, std::string> external_files_;
};

}  // namespace

std::unique_ptr<Checkpoint> Checkpoint::open(const std::string& name, const char* default_file,
                                             const Context& context) {
  if (name.empty())
    throw Error("'weights' is not set. Give a file, or OWNER/MODEL on Hugging Face");
  if (auto hub_name = fs::exists(name) ? std::nullopt : HubName::parse(name)) {
    if (hub_name->file.empty()) hub_name->file = default_file;
    return std::make_unique<HubCheckpoint>(*hub_name, context);
  }
  return std::make_unique<LocalCheckpoint>(
      fs::is_directory(name) ? fs::path(name) / default_file : fs::path(name), context);
}

Field Checkpoint::make_source_field() const {
  const std::array names{get_pinned_name()};
  return {"source", names[0].empty() ? Tensor() : Tensor::of_texts(names)};
}

}  // namespace fovea
