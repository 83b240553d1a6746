#pragma once

#include <string_view>

#include "fovea/value.hpp"

namespace fovea {

/// The F32, F16 and BF16 tensors of a safetensors file, as f32. Others, such as counters, are left
/// out.
Value read_safetensors(std::string_view bytes);

}  // namespace fovea
