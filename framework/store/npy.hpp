#pragma once

#include <cstddef>
#include <string>

#include "fovea/tensor.hpp"

namespace fovea {

/// A multiple of 64, so the elements that follow are aligned; the same for every shape.
inline constexpr std::size_t npy_header_size = 192;

/// What precedes the elements in a NumPy .npy file.
std::string npy_header(DType dtype, const Shape& shape);

}  // namespace fovea
