#include "datasets/text_lines.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/file_kinds.hpp"
#include "fovea/error.hpp"

namespace fovea {

std::string_view trimmed(std::string_view text) {
  constexpr const char* blanks = " \t\r\n\x1a";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string read_text(const std::filesystem::path& file) {
  std::string text = read_named(file);
  if (text.find('\0') != std::string::npos)
    throw Error(file.string(), " is not UTF-8 text; save it as UTF-8");
  if (text.starts_with("\ufeff")) text.erase(0, 3);
  return text;
}

std::vector<Line> read_lines(const std::filesystem::path& file) {
  const std::string text = read_text(file);
  std::string_view rest = text;
  std::vector<Line> lines;
  for (int number = 1; !rest.empty(); ++number) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    if (const std::string_view line = trimmed(rest.substr(0, end)); !line.empty())
      lines.push_back({number, std::string(line)});
    rest.remove_prefix(std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size()));
  }
  return lines;
}

std::string format_list(const std::vector<std::string>& entries) {
  constexpr std::size_t max_entry_count = 8;
  std::string text;
  for (const std::string& entry : entries | std::views::take(max_entry_count))
    text += message(text.empty() ? "" : ", ", entry);
  return entries.size() > max_entry_count ? text + ", ..." : text;
}

std::vector<std::string_view> fields_of(std::string_view line) {
  // Beside blanks a comma could be a decimal one, so it separates only where they do not.
  const char* separators = line.find_first_of(" \t") == std::string_view::npos ? "," : " \t";
  std::vector<std::string_view> fields;
  for (std::size_t start = 0;
       (start = line.find_first_not_of(separators, start)) != std::string_view::npos;) {
    std::string_view field = line.substr(start, line.find_first_of(separators, start) - start);
    start += field.size();
    if (field.ends_with(',')) field.remove_suffix(1);
    fields.push_back(field);
  }
  return fields;
}

}  // namespace fovea
