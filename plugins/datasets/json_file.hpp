// Reading annotation files with simdjson, whose errors do not say where they are.
#pragma once

#include <simdjson.h>

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "fovea/tensor.hpp"

namespace fovea {

using JsonValue = simdjson::ondemand::value;
using JsonObject = simdjson::ondemand::object;
using JsonType = simdjson::ondemand::json_type;

class JsonFile {
 public:
  explicit JsonFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// Cuts a file that holds one long list of objects into shorter lists, which can be read in
  /// parallel. The cuts are guesses: if one is wrong, reading the piece before it throws.
  static std::vector<JsonFile> split_list(const std::filesystem::path& path);

  /// Calls `visit` with the root. Errors get the file's name and the element in front.
  void read(const std::function<void(JsonValue root)>& visit);

  /// Calls `visit` with each object of the array called `name`.
  template <class Visit>
  void each(JsonValue array, const char* name, const Visit& visit) {
    array_ = name;
    index_ = 0;
    for (auto element : array.get_array()) {
      visit(JsonObject(element.get_object()));
      ++index_;
    }
    array_ = nullptr;
  }

 private:
  std::filesystem::path path_;
  std::size_t begin_ = 0;  ///< of a piece: at the comma before it
  std::size_t end_ = 0;    ///< at the comma after it, or 0 for the end of the file
  const char* array_ = nullptr;
  Index index_ = 0;
};

double json_quoted_number(JsonValue value);

/// A number, also one in quotes.
inline double json_number(JsonValue value) {
  double number = 0;
  return value.get_double().get(number) == simdjson::SUCCESS ? number : json_quoted_number(value);
}

/// True, or a number that is not 0.
bool json_flag(JsonValue value);
std::array<double, 4> json_box(JsonValue value);

/// An id, which may be a number or a text. Ids are equal when their `text` is.
struct JsonId {
  std::string_view text;
  std::string_view literal;  ///< as the file spells it
};
JsonId json_id(JsonValue value);

}  // namespace fovea
