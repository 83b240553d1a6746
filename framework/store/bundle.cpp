// A checksum and the size of the index, the index as MessagePack, then each tensor on a 64-byte
// boundary.
#include "store/bundle.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <exception>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/json.hpp"

namespace fovea {
namespace {

constexpr std::size_t alignment = 64;

struct Head {
  Key checksum;
  std::uint64_t index_size = 0;
};

std::size_t padding_after(std::size_t size) {
  return -size % alignment;
}

std::string_view text_of(std::span<const char> bytes) {
  return {bytes.data(), bytes.size()};
}

}  // namespace

std::vector<std::string_view> bundle(std::span<const Value> values, const Key& key,
                                     std::string& header) {
  static constexpr std::array<char, alignment> zeros{};
  Json index = Json::array();
  std::vector<std::string_view> parts(1);
  Head head{key};
  for (const Value& value : values) {
    Json& record = index.emplace_back(Json::array({value.type()}));
    for (const auto& [name, tensor] : value.fields()) {
      record.push_back({name, tensor.dtype(),
                        std::vector(tensor.shape().sizes().begin(), tensor.shape().sizes().end())});
      head.checksum = head.checksum.with(parts.emplace_back(text_of(tensor.bytes())));
      parts.emplace_back(zeros.data(), padding_after(tensor.bytes().size()));
    }
  }
  std::string packed;
  Json::to_msgpack(index, packed);
  head = {head.checksum.with(packed), packed.size()};
  header.assign(reinterpret_cast<const char*>(&head), sizeof head) += packed;
  parts[0] = header.append(padding_after(header.size()), '\0');
  return parts;
}

std::optional<std::vector<Value>> unbundle(const Tensor& bytes, const Key& key) try {
  Head head;
  std::memcpy(&head, bytes.slice(0, sizeof head).bytes().data(), sizeof head);
  const std::string_view packed = text_of(bytes.bytes()).substr(sizeof head, head.index_size);
  std::size_t at = sizeof head + packed.size();
  Key checksum = key;
  std::vector<Value> values;
  for (const Json& record : Json::from_msgpack(packed)) {
    std::vector<Field> fields;
    for (std::size_t i = 1; i < record.size(); ++i) {
      const auto dtype = record[i].at(1).get<DType>();
      const Shape shape(record[i].at(2).get<std::vector<Index>>());
      at += padding_after(at);
      const Tensor own = bytes.slice(static_cast<Index>(at), shape.size() * size_of(dtype));
      at += own.size();
      checksum = checksum.with(text_of(own.bytes()));
      fields.push_back({record[i].at(0), {dtype, shape, own.bytes().data(), own.owner()}});
    }
    const std::string type = record.at(0);
    values.push_back(type.empty() ? Value() : Value(type, std::move(fields)));
  }
  return checksum.with(packed) == head.checksum ? std::optional(std::move(values)) : std::nullopt;
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace fovea
