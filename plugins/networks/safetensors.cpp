#include "networks/safetensors.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <exception>
#include <new>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/products.hpp"

namespace fovea {
namespace {

template <class Stored>
Tensor widened(std::string_view bytes, const Shape& shape) {
  if (bytes.size() != shape.size() * sizeof(Stored))
    throw Error("a tensor of ", shape.text(), " has ", bytes.size(), " bytes");
  Array<float> values(shape);
  for (Index i = 0; i < shape.size(); ++i) {
    Stored stored{};
    std::memcpy(static_cast<void*>(&stored), &bytes[i * sizeof stored], sizeof stored);
    values[i] = static_cast<float>(stored);
  }
  if (!all_finite(values.values())) throw Error("a weight is not finite");
  return std::move(values).freeze();
}

Value read_tensors(std::string_view bytes) {
  std::uint64_t header_size = UINT64_MAX;
  if (bytes.size() >= sizeof header_size)
    std::memcpy(&header_size, bytes.data(), sizeof header_size);
  if (header_size > std::min<std::size_t>(bytes.size(), 100'000'000))
    throw Error("it has no header");
  const auto header = nlohmann::json::parse(bytes.substr(sizeof header_size, header_size));
  const std::string_view data =
      bytes.substr(std::min(bytes.size(), sizeof header_size + header_size));
  std::vector<Field> fields;
  std::size_t total = 0;
  for (const auto& entry : header.items()) {
    if (entry.key() == "__metadata__") continue;
    const std::string dtype = entry.value().at("dtype");
    const auto [first, last] = entry.value().at("data_offsets").get<std::array<std::size_t, 2>>();
    total += last - first;
    if (first > last || last > data.size() || total > data.size())
      throw Error("'", entry.key(), "' lies beyond its end");
    if (dtype != "F32" && dtype != "F16" && dtype != "BF16") continue;
    const auto read = dtype == "F32"
                          ? widened<float>
                          : (dtype == "F16" ? widened<Eigen::half> : widened<Eigen::bfloat16>);
    fields.push_back(
        {entry.key(), read(data.substr(first, last - first),
                           Shape(entry.value().at("shape").get<std::vector<Index>>()))});
  }
  return {"safetensors", std::move(fields)};
}

}  // namespace

Value read_safetensors(std::string_view bytes) {
  try {
    return read_tensors(bytes);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw Error("the weights are damaged, truncated or not a safetensors file: ", error.what());
  }
}

}  // namespace fovea
