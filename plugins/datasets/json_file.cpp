#include "datasets/json_file.hpp"

#include <array>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <ios>
#include <new>
#include <string>
#include <vector>

#include "common/files.hpp"
#include "datasets/text_lines.hpp"
#include "fovea/text.hpp"

namespace fovea {

std::vector<JsonFile> JsonFile::split_list(const std::filesystem::path& path) {
  constexpr std::size_t piece_bytes = 1 << 19;
  call_with_file_name(path, [&] { return get_checked_file_size(path); });
  std::vector<JsonFile> pieces{JsonFile(path)};
  std::ifstream file(path, std::ios::binary);
  std::string window(4096, '\0');
  for (std::size_t start = piece_bytes;
       file.seekg(static_cast<std::streamoff>(start)).read(window.data(), std::ssize(window));
       start += piece_bytes) {
    for (std::size_t at = 0; (at = window.find("},", at)) != std::string::npos; ++at) {
      if (!trimmed(std::string_view(window).substr(at + 2)).starts_with('{')) continue;
      pieces.back().end_ = start + at + 1;
      pieces.emplace_back(path).begin_ = start + at + 1;
      break;
    }
  }
  return pieces;
}

void JsonFile::read(const std::function<void(JsonValue root)>& visit) {
  const auto throw_with_location = [&](const char* cause) {
    throw Error(path_.string(), ": ", array_ ? message(array_, "[", index_, "]: ") : "", cause);
  };
  try {
    simdjson::padded_string bytes((end_ > 0 ? end_ + 1 : get_checked_file_size(path_)) - begin_);
    if (!bytes.data()) throw std::bad_alloc();
    read_file_range(path_, begin_, {bytes.data(), bytes.size()});
    if (begin_ > 0) bytes.data()[0] = '[';
    if (end_ > 0) bytes.data()[bytes.size() - 1] = ']';
    const std::size_t mark = std::string_view(bytes).starts_with("\ufeff") ? 3 : 0;
    if (std::string_view(bytes).substr(0, 4).find('\0') != std::string_view::npos)
      throw Error("it is not UTF-8; save it as UTF-8");
    if (trimmed(std::string_view(bytes).substr(mark)).find_first_of("{[") != 0)
      throw Error("it does not start with { or [, as JSON does");
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document document = parser.iterate(
        bytes.data() + mark, bytes.size() - mark, bytes.size() - mark + simdjson::SIMDJSON_PADDING);
    visit(document.get_value());
    if (document.current_location().error() == simdjson::SUCCESS)
      throw Error("more text follows the JSON value");
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    throw_with_location(error.what());
  } catch (const Error& error) {
    throw_with_location(error.what());
  }
}

double json_quoted_number(JsonValue value) {
  const std::string_view text = value.type() == JsonType::string
                                    ? std::string_view(value.get_string())
                                    : value.raw_json_token();
  if (const auto number = number_in(trimmed(text))) return *number;
  throw Error("'", trimmed(text), "' is not a number");
}

bool json_flag(JsonValue value) {
  if (value.type() == JsonType::null) return false;
  return value.type() == JsonType::boolean ? bool(value.get_bool()) : json_number(value) != 0;
}

std::array<double, 4> json_box(JsonValue value) {
  std::array<double, 4> box{};
  std::size_t count = 0;
  for (auto element : value.get_array()) box[count++ % 4] = json_number(element.value());
  if (count != 4) throw Error("'bbox' has ", count, " numbers, not 4");
  return box;
}

JsonId json_id(JsonValue value) {
  const std::string_view literal = trimmed(value.raw_json_token());
  if (literal.starts_with('"')) return {trimmed(value.get_string()), literal};
  if (value.type() != JsonType::number)
    throw Error("an id must be a number or a text, not ", literal);
  return {literal.substr(0, literal.size() - (literal.ends_with(".0") ? 2 : 0)), literal};
}

}  // namespace fovea
