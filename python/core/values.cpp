#include "core/values.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

namespace fovea::python {
namespace {

/// Buffer formats by DType. Python has no bfloat16, so its bit patterns appear as uint16.
constexpr std::array formats{"B", "H", "i", "q", "f", "d", "b", "e", "H"};

}  // namespace

Tensor tensor_of(const py::handle& buffer) {
  const auto info = shared_across_threads(py::reinterpret_borrow<py::buffer>(buffer).request());
  const auto* format =
      std::find(formats.begin(), formats.end(), info->format == "l" ? "q" : info->format);
  if (format == formats.end() || PyBuffer_IsContiguous(info->view(), 'C') == 0)
    throw py::type_error(
        "a tensor is a contiguous array of int8, uint8, uint16, int32, int64, float16, float32 "
        "or float64");
  return Tensor::view(static_cast<DType>(format - formats.begin()),
                      Shape(std::vector<Index>(info->shape.begin(), info->shape.end())), info->ptr,
                      info);
}

py::buffer_info buffer_of(const Tensor& tensor) {
  const auto sizes = tensor.shape().sizes();
  const Index element = size_of(tensor.dtype());
  std::vector<Index> strides(sizes.size(), element);
  for (auto axis = std::ssize(sizes) - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * sizes[axis];
  return {const_cast<char*>(tensor.bytes().data()),
          element,
          formats.at(static_cast<std::size_t>(tensor.dtype())),
          std::ssize(sizes),
          std::vector(sizes.begin(), sizes.end()),
          strides,
          true};
}

py::object to_python(const Value& value) {
  if (!value) return py::none();
  const py::dict tensors;
  for (const auto& [name, tensor] : value.fields()) tensors[text_of(name)] = tensor;
  return py::make_tuple(value.type(), tensors);
}

Value value_of(const py::handle& pair) {
  const auto [type, tensors] = pair.cast<std::pair<std::string, py::dict>>();
  std::vector<Field> fields;
  for (const auto& [name, buffer] : tensors)
    fields.push_back({name.cast<std::string>(), tensor_of(buffer)});
  return {type, std::move(fields)};
}

py::str text_of(std::string_view bytes) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeFSDefaultAndSize(bytes.data(), static_cast<Py_ssize_t>(bytes.size())));
}

}  // namespace fovea::python
