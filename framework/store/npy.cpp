#include "store/npy.hpp"

#include <bit>
#include <string>
#include <string_view>

namespace fovea {

static_assert(std::endian::native == std::endian::little,
              "tensors are stored as they lie in memory");

std::string npy_header(DType dtype, const Shape& shape) {
  std::string header("\x93NUMPY\x01\x00..", 10);
  header[8] = static_cast<char>(npy_header_size - header.size());
  header[9] = 0;
  // NumPy has no bfloat16, so its bit patterns are stored as uint16.
  const std::string_view kind(name_of(dtype == DType::bf16 ? DType::u16 : dtype), 1);
  header += message("{'descr': '<", kind, size_of(dtype), "', 'fortran_order': False, 'shape': (");
  for (const Index size : shape.sizes()) header += message(size, ",");
  header += ")}";
  header.resize(npy_header_size - 1, ' ');
  return header + "\n";
}

}  // namespace fovea
