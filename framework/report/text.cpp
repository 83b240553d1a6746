#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>

#include "fovea/text.hpp"

namespace fovea {
namespace {

/// Such as the label "-1", or the labels "-1;2".
bool is_number_list(std::string_view text) {
  return std::ranges::all_of(std::views::split(text, ';'), [](const auto& part) {
    return number_in(std::string_view(part)).has_value();
  });
}

}  // namespace

std::string printable(std::string_view text, bool keep_newlines) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if ((code >= ' ' && code != 0x7f) || (keep_newlines && letter == '\n'))
      shown += letter;
    else
      shown += fmt::format("\\x{:02x}", code);
  }
  return shown;
}

std::string html_text(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text, true)) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos)
      safe += letter;
    else
      safe += fmt::format("&#{};", static_cast<int>(letter));
  }
  return safe;
}

std::string csv_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 && !is_number_list(text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",;\t\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace fovea
