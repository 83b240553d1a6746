#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fovea {

struct Line {
  int number = 0;
  std::string text;  ///< without blanks around it
};

/// A UTF-8 file without its byte-order mark.
std::string read_text(const std::filesystem::path& file);

/// The lines of a UTF-8 file that are not blank, whatever ends them.
std::vector<Line> read_lines(const std::filesystem::path& file);

std::string_view trimmed(std::string_view text);

/// "a, b, c", with an ellipsis in place of all entries after the eighth.
std::string format_list(const std::vector<std::string>& entries);

/// The parts between blanks or commas.
std::vector<std::string_view> fields_of(std::string_view line);

}  // namespace fovea
