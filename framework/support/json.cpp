#include "support/json.hpp"

#include <boost/nowide/utf/utf.hpp>
#include <format>
#include <iterator>
#include <string>
#include <string_view>

namespace fovea {
namespace {

namespace utf = boost::nowide::utf;
using Utf8 = utf::utf_traits<char>;

std::string encode_latin1_as_utf8(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) Utf8::encode(byte, std::back_inserter(text));
  return text;
}

std::string decode_utf8_as_latin1(std::string_view text) {
  std::string bytes;
  for (auto next = text.begin(); next != text.end();)
    bytes += static_cast<char>(Utf8::decode_valid(next));
  return bytes;
}

Json encode_strings(const Json& json) {
  if (json.is_string()) return encode_latin1_as_utf8(json.get_ref<const std::string&>());
  if (!json.is_structured()) return json;
  Json encoded(json.type());
  for (const auto& [key, value] : json.items()) {
    if (json.is_array())
      encoded.push_back(encode_strings(value));
    else
      encoded[encode_latin1_as_utf8(key)] = encode_strings(value);
  }
  return encoded;
}

std::string escape_invalid_bytes(std::string_view bytes) {
  std::string text;
  for (auto next = bytes.begin(); next != bytes.end();) {
    const auto first = next;
    if (utf::is_valid_codepoint(Utf8::decode(next, bytes.end()))) {
      text.append(first, next);
    } else {
      text += std::format("\\udc{:02x}", static_cast<unsigned char>(*first));
      next = first + 1;
    }
  }
  return text;
}

}  // namespace

std::string json_text(const Json& json, int indent) {
  try {
    return json.dump(indent);
  } catch (const Json::type_error&) {
    // `dump` accepts only UTF-8, so each byte passes through it as a Latin-1 character.
    return escape_invalid_bytes(decode_utf8_as_latin1(encode_strings(json).dump(indent)));
  }
}

}  // namespace fovea
