#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "fovea/error.hpp"

namespace fovea {

inline constexpr std::uintmax_t max_file_size = INT32_MAX;

/// Throws "`action`: cause", as FatalError if `code` reports exhausted memory or file descriptors
/// and otherwise as Error.
[[noreturn]] void throw_file_error(std::string_view action, std::error_code code);

/// Returns `function()`. An Error from it is rethrown with `file` in front of its message.
template <class Function>
auto call_with_file_name(const std::filesystem::path& file, const Function& function) {
  try {
    return function();
  } catch (const Error& error) {
    throw Error(file.string(), ": ", error.what());
  }
}

/// Throws unless `file` is a regular file of at most `max_file_size` bytes.
std::size_t get_checked_file_size(const std::filesystem::path& file);

/// Fills `buffer` with the bytes from `offset` on, or throws.
void read_file_range(const std::filesystem::path& file, std::size_t offset, std::span<char> buffer);

/// The first `max_size` bytes, or fewer in a shorter file. Empty if the file is unreadable.
std::string read_file_prefix(const std::filesystem::path& file, std::size_t max_size);

/// Throws the cause unless `file` is a readable regular file of at most `max_file_size` bytes.
std::string read_bytes(const std::filesystem::path& file);
/// Like `read_bytes`, with the path in the error message.
std::string read_named(const std::filesystem::path& file);

}  // namespace fovea
