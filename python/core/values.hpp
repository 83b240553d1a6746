// Tensors cross by the buffer protocol, without a copy. All of this needs the GIL.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <string_view>

#include "fovea/value.hpp"

namespace fovea::python {

namespace py = pybind11;

/// Holds a Python object so that any thread may let go of it.
template <class T>
std::shared_ptr<T> shared_across_threads(T object) {
  return {new T(std::move(object)), [](T* held) {
            const py::gil_scoped_acquire gil;
            delete held;
          }};
}

/// Of a C-contiguous buffer.
Tensor tensor_of(const py::handle& buffer);
py::buffer_info buffer_of(const Tensor& tensor);

/// A value is the pair of its type and a dictionary of buffers. An absent one is None.
py::object to_python(const Value& value);
Value value_of(const py::handle& pair);

/// Bytes that are not UTF-8 survive the way there and back, as in Python's file names.
py::str text_of(std::string_view bytes);

}  // namespace fovea::python
