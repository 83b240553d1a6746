#pragma once

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace fovea {

/// Joins texts and numbers into one message. Fractions get four digits.
template <class... Parts>
std::string message(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      text += std::to_string(part);
    } else if constexpr (std::is_floating_point_v<Part>) {
      std::array<char, 16> digits{};
      std::snprintf(digits.data(), digits.size(), "%.4g", static_cast<double>(part));
      text += digits.data();
    } else {
      text += std::string_view(part);
    }
  };
  (append(parts), ...);
  return text;
}

/// Work that could not be done. Its text is written for the user.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  [[gnu::cold, gnu::noinline]] explicit Error(std::string_view first, const Parts&... rest)
      : std::runtime_error(message(first, rest...)) {}
};

/// A failure that the current item did not cause, such as an exhausted resource. It ends the run.
/// It does not derive from Error, so the handlers that skip an item do not catch it.
class FatalError : public std::runtime_error {
 public:
  template <class... Parts>
  [[gnu::cold, gnu::noinline]] explicit FatalError(std::string_view first, const Parts&... rest)
      : std::runtime_error(message(first, rest...)) {}
};

}  // namespace fovea
