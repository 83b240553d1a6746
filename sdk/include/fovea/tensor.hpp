#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "fovea/error.hpp"
#include "fovea/memory.hpp"
#include "fovea/ref.hpp"

namespace fovea {

using Index = std::int64_t;

enum class DType : std::int32_t {
  u8 = FOVEA_U8,
  u16 = FOVEA_U16,
  i32 = FOVEA_I32,
  i64 = FOVEA_I64,
  f32 = FOVEA_F32,
  f64 = FOVEA_F64,
  i8 = FOVEA_I8,
  f16 = FOVEA_F16,    ///< IEEE half precision; read it through `bytes`
  bf16 = FOVEA_BF16,  ///< bfloat16; read it through `bytes`
};

inline constexpr std::array dtype_names{"u8",  "u16", "i32", "i64", "f32",
                                        "f64", "i8",  "f16", "bf16"};

constexpr const char* name_of(DType dtype) {
  return dtype_names.at(static_cast<std::size_t>(dtype));
}

constexpr Index size_of(DType dtype) {
  return std::array{1, 2, 4, 8, 4, 8, 1, 2, 2}.at(static_cast<std::size_t>(dtype));
}

template <class T>
constexpr DType dtype_of() {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, std::uint8_t>)
    return DType::u8;
  else if constexpr (std::is_same_v<Plain, std::int8_t>)
    return DType::i8;
  else if constexpr (std::is_same_v<Plain, std::uint16_t>)
    return DType::u16;
  else if constexpr (std::is_same_v<Plain, std::int32_t>)
    return DType::i32;
  else if constexpr (std::is_same_v<Plain, std::int64_t>)
    return DType::i64;
  else if constexpr (std::is_same_v<Plain, float>)
    return DType::f32;
  else {
    static_assert(std::is_same_v<Plain, double>, "T must be u8, i8, u16, i32, i64, f32 or f64");
    return DType::f64;
  }
}

/// The sizes of up to four axes. Axes past the rank count as 1.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<Index> sizes) : Shape(std::span(sizes.begin(), sizes.size())) {}
  explicit Shape(std::span<const Index> sizes) : rank_(static_cast<int>(sizes.size())) {
    if (sizes.size() > FOVEA_MAX_RANK) throw Error("a tensor has at most 4 axes");
    Index bytes = sizeof(double);
    for (int axis = 0; axis < rank_; ++axis) {
      sizes_[axis] = sizes[axis];
      if (sizes[axis] < 0 ||
          __builtin_mul_overflow(bytes, std::max<Index>(sizes[axis], 1), &bytes)) {
        throw Error("a tensor cannot have an axis of size ", sizes[axis]);
      }
    }
  }

  int rank() const { return rank_; }
  Index operator[](int axis) const { return sizes_[axis]; }
  std::span<const Index> sizes() const { return std::span(sizes_).first(rank_); }
  Index row_size() const { return sizes_[1] * sizes_[2] * sizes_[3]; }
  Index size() const { return sizes_[0] * row_size(); }
  bool operator==(const Shape&) const = default;

  Shape with_rows(Index rows) const {
    Shape changed = *this;
    changed.rank_ = std::max(rank_, 1);
    changed.sizes_[0] = rows;
    return changed;
  }

  /// Such as "3 x 128".
  std::string text() const {
    std::string joined;
    for (const Index size : sizes()) joined += message(joined.empty() ? "" : " x ", size);
    return joined;
  }

 private:
  std::array<Index, FOVEA_MAX_RANK> sizes_{1, 1, 1, 1};
  int rank_ = 0;
};

/// A borrowed row-major matrix.
template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;

  std::span<T> row(Index index) const { return {data + index * cols, data + (index + 1) * cols}; }
  T& operator()(Index row, Index col) const { return data[row * cols + col]; }
  Matrix slice(Index first, Index count) const {
    return {data + first * cols, std::min(count, rows - first), cols};
  }
  operator Matrix<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, cols};
  }
};

/// An immutable array that shares its memory. A default one is absent, and tests false.
class Tensor {
 public:
  Tensor() = default;
  Tensor(DType dtype, const Shape& shape, const void* data, detail::Ref owner)
      : dtype_(dtype), shape_(shape), data_(data), owner_(std::move(owner)) {}

  /// Views `data` without a copy, and keeps `owner` for as long as the view is in use.
  template <class Owner>
  static Tensor view(DType dtype, const Shape& shape, const void* data, Owner owner) {
    return {dtype, shape, data, detail::Ref::adopt(new detail::Counted<Owner>(std::move(owner)))};
  }
  template <class T>
  static Tensor of(std::vector<T> values, const Shape& shape) {
    if (std::ssize(values) != shape.size()) {
      throw Error("a tensor of ", shape.text(), " cannot hold ", values.size(), " values");
    }
    const T* data = values.data();
    return view(dtype_of<T>(), shape, data, std::move(values));
  }
  template <class T>
  static Tensor of(std::vector<T> values) {
    const Shape shape{std::ssize(values)};
    return of(std::move(values), shape);
  }
  template <class T>
  static Tensor scalar(T value) {
    return of(std::vector{value}, Shape{});
  }
  /// Bytes in which each text ends with NUL.
  static Tensor of_texts(std::span<const std::string> texts) {
    std::vector<std::uint8_t> bytes;
    for (const auto& text : texts) {
      if (text.find('\0') != std::string::npos)
        throw Error("the name '", text.c_str(), "' holds a NUL character");
      bytes.insert(bytes.end(), text.data(), text.data() + text.size() + 1);
    }
    return of(std::move(bytes));
  }

  explicit operator bool() const { return owner_.get() != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  Index rows() const { return shape_[0]; }
  /// The number of elements in a row, over all later axes.
  Index cols() const { return shape_.row_size(); }
  Index size() const { return shape_.size(); }
  Index row_bytes() const { return cols() * size_of(dtype_); }
  const detail::Ref& owner() const { return owner_; }

  std::span<const char> bytes() const {
    return {static_cast<const char*>(data_), static_cast<std::size_t>(rows() * row_bytes())};
  }
  /// The accessors below throw unless the elements are of type T.
  template <class T>
  Matrix<const T> matrix() const {
    if (dtype_ != dtype_of<T>()) {
      throw Error("expected ", name_of(dtype_of<T>()), " elements, found ", name_of(dtype_));
    }
    return {static_cast<const T*>(data_), rows(), cols()};
  }
  template <class T>
  std::span<const T> values() const {
    return {matrix<T>().data, static_cast<std::size_t>(size())};
  }
  template <class T>
  T value() const {
    if (size() != 1) throw Error("expected one number, found ", size());
    return values<T>()[0];
  }
  std::vector<std::string> texts() const {
    std::vector<std::string> found;
    for (std::string_view rest(bytes().data(), bytes().size()); !rest.empty();) {
      found.emplace_back(rest.substr(0, rest.find('\0')));
      rest.remove_prefix(std::min(rest.size(), found.back().size() + 1));
    }
    return found;
  }

  /// Both share this tensor's memory.
  Tensor slice(Index first, Index count) const {
    if (first < 0 || count < 0 || count > rows() - first) throw Error("rows are out of range");
    return {dtype_, shape_.with_rows(count), bytes().data() + first * row_bytes(), owner_};
  }
  Tensor reshaped(const Shape& shape) const {
    if (shape.size() != size()) throw Error("cannot view ", shape_.text(), " as ", shape.text());
    return {dtype_, shape, data_, owner_};
  }
  /// A copy of these rows, in this order. An absent tensor stays absent.
  Tensor select(std::span<const Index> chosen) const {
    if (!*this) return {};
    detail::AlignedBytes copy(chosen.size() * row_bytes());
    char* out = copy.data<char>();
    for (const Index row : chosen) {
      if (row < 0 || row >= rows()) throw Error("rows are out of range");
      out = std::copy_n(bytes().data() + row * row_bytes(), row_bytes(), out);
    }
    const char* start = copy.data<char>();
    return view(dtype_, shape_.with_rows(std::ssize(chosen)), start, std::move(copy));
  }

 private:
  DType dtype_ = DType::u8;
  Shape shape_{0};
  const void* data_ = nullptr;
  detail::Ref owner_;
};

/// A tensor that is still being written. Its memory is aligned to 64 bytes and not initialised.
template <class T>
class Array {
 public:
  explicit Array(const Shape& shape) : shape_(shape), data_(shape.size() * sizeof(T)) {}
  Array(const Shape& shape, T fill) : Array(shape) { std::fill_n(data(), shape.size(), fill); }

  T* data() { return data_.data<T>(); }
  T& operator[](Index index) { return data()[index]; }
  std::span<T> values() { return {data(), static_cast<std::size_t>(shape_.size())}; }
  Matrix<T> matrix() { return {data(), shape_[0], shape_.row_size()}; }

  Tensor freeze() && {
    const T* start = data();
    return Tensor::view(dtype_of<T>(), shape_, start, std::move(data_));
  }

 private:
  Shape shape_;
  detail::AlignedBytes data_;
};

}  // namespace fovea
