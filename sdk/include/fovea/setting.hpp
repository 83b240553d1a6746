#pragma once

#include <initializer_list>
#include <string>
#include <vector>

namespace fovea {

/// The value given to a parameter: numbers (booleans are 0 and 1) or texts.
struct Setting {
  Setting() = default;
  Setting(double number) : numbers{number} {}
  Setting(int number) : numbers{static_cast<double>(number)} {}
  Setting(std::initializer_list<double> list) : numbers(list) {}
  Setting(const char* text) : texts{text} {}

  bool operator==(const Setting&) const = default;

  std::vector<double> numbers;
  std::vector<std::string> texts;
};

}  // namespace fovea
