// For names and numbers as people type them.
#pragma once

#include <cctype>
#include <charconv>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace fovea {

/// Of ASCII letters.
inline std::string lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// The finite number that is the whole text, if it is one.
inline std::optional<double> number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = NAN;
  const char* end = std::to_address(text.end());
  if (std::from_chars(std::to_address(text.begin()), end, number).ptr != end ||
      !std::isfinite(number))
    return std::nullopt;
  return number;
}

}  // namespace fovea
