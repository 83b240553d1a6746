// Values as one run of bytes, for this machine and this build alone.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/key.hpp"

namespace fovea {

/// The parts to write one after the other. They refer to `header` and to the values.
std::vector<std::string_view> bundle(std::span<const Value> values, const Key& key,
                                     std::string& header);

/// Nothing if the bytes are damaged or were made for another key. The values share `bytes`.
std::optional<std::vector<Value>> unbundle(const Tensor& bytes, const Key& key);

}  // namespace fovea
