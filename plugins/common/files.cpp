#include "common/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <ios>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

namespace fovea {

namespace fs = std::filesystem;

void throw_file_error(std::string_view action, std::error_code code) {
  using enum std::errc;
  if (code == not_enough_memory || code == no_buffer_space || code == too_many_files_open ||
      code == too_many_files_open_in_system) {
    throw FatalError(action, ": ", code.message());
  }
  throw Error(action, ": ", code.message());
}

std::size_t get_checked_file_size(const fs::path& file) {
  std::error_code code;
  const std::uintmax_t size = fs::file_size(file, code);
  if (code) throw_file_error("cannot read it", code);
  if (size > max_file_size) throw Error("the file has ", size, " bytes, and the limit is 2 GB");
  return size;
}

void read_file_range(const fs::path& file, std::size_t offset, std::span<char> buffer) {
  errno = 0;
  std::ifstream stream(file, std::ios::binary);
  if (offset > 0) stream.seekg(static_cast<std::streamoff>(offset));
  if (stream.read(buffer.data(), std::ssize(buffer))) return;
  if (errno == 0) throw Error("the file was truncated while it was read");
  throw_file_error("cannot read it", {errno, std::generic_category()});
}

std::string read_file_prefix(const fs::path& file, std::size_t max_size) {
  try {
    std::error_code code;
    const std::uintmax_t size = fs::file_size(file, code);
    if (code) throw_file_error("cannot read it", code);
    std::string bytes(std::min<std::uintmax_t>(size, max_size), '\0');
    read_file_range(file, 0, bytes);
    return bytes;
  } catch (const Error&) {
    return {};
  }
}

std::string read_bytes(const fs::path& file) {
  std::string bytes(get_checked_file_size(file), '\0');
  read_file_range(file, 0, bytes);
  return bytes;
}

std::string read_named(const fs::path& file) {
  return call_with_file_name(file, [&] { return read_bytes(file); });
}

}  // namespace fovea
