#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fovea/tensor.hpp"

namespace fovea {

struct Field {
  std::string name;
  Tensor tensor;
};

/// An immutable record of named tensors with a versioned type name. Copies share the record.
class Value {
 public:
  Value() = default;
  explicit Value(detail::Ref ref) : ref_(std::move(ref)) {}
  /// Absent tensors are left out.
  Value(std::string type, std::vector<Field> fields) {
    std::erase_if(fields, [](const Field& field) { return !field.tensor; });
    auto* counted = new detail::Counted<Record>({std::move(type), std::move(fields), {}});
    ref_ = detail::Ref::adopt(counted);
    Record& record = counted->payload;
    record.tensors.reserve(record.fields.size());
    for (const auto& [name, tensor] : record.fields) {
      const Shape& shape = tensor.shape();
      record.tensors.push_back({name.c_str(),
                                static_cast<std::int32_t>(tensor.dtype()),
                                shape.rank(),
                                {shape[0], shape[1], shape[2], shape[3]},
                                tensor.bytes().data()});
    }
    counted->type = record.type.c_str();
    counted->tensor_count = record.tensors.size();
    counted->tensors = record.tensors.data();
  }

  /// Across the C boundary: `adopt` takes a reference over, `share` adds one, `detach` gives one
  /// up.
  static Value adopt(const fovea_value* raw) { return Value(detail::Ref::adopt(raw)); }
  static Value share(const fovea_value* raw) { return Value(detail::Ref::share(raw)); }
  const fovea_value* detach() && { return ref_.detach(); }
  const fovea_value* raw() const { return ref_.get(); }

  explicit operator bool() const { return raw() != nullptr; }
  std::string_view type() const { return raw() ? raw()->type : ""; }

  /// The named tensor, or an absent one.
  Tensor find(std::string_view name) const {
    for (const fovea_tensor& tensor : tensors()) {
      if (name == tensor.name) return wrap(tensor);
    }
    return {};
  }
  /// The named tensor, which must be there.
  Tensor operator[](std::string_view name) const {
    Tensor found = find(name);
    if (!found) throw Error("a value of type ", type(), " lacks the tensor '", name, "'");
    return found;
  }
  std::vector<Field> fields() const {
    std::vector<Field> all;
    all.reserve(tensors().size());
    for (const fovea_tensor& tensor : tensors()) all.push_back({tensor.name, wrap(tensor)});
    return all;
  }

 private:
  struct Record {
    std::string type;
    std::vector<Field> fields;
    std::vector<fovea_tensor> tensors;
  };

  std::span<const fovea_tensor> tensors() const {
    return raw() ? std::span(raw()->tensors, raw()->tensor_count) : std::span<const fovea_tensor>();
  }
  Tensor wrap(const fovea_tensor& tensor) const {
    return {static_cast<DType>(tensor.dtype),
            Shape(std::span<const Index>(tensor.shape, tensor.rank)), tensor.data, ref_};
  }

  detail::Ref ref_;
};

/// What can travel on an edge. `from` checks shapes, so the code that uses the result need not.
template <class T>
concept ValueType = requires(const T& typed, const Value& value) {
  { T::type } -> std::convertible_to<const char*>;
  { T::from(value) } -> std::same_as<T>;
  { typed.value() } -> std::same_as<Value>;
};

/// Stands for an axis of any size in `expect`.
inline constexpr Index any_size = -1;

/// The named tensor, which must have these axes and one of these element types.
inline Tensor expect(const Value& value, std::string_view name, std::initializer_list<DType> dtypes,
                     std::initializer_list<Index> axes) {
  Tensor tensor = value[name];
  const auto sizes = tensor.shape().sizes();
  const auto fits = [](Index wanted, Index size) { return wanted == any_size || wanted == size; };
  if (std::count(dtypes.begin(), dtypes.end(), tensor.dtype()) == 0 ||
      !std::equal(axes.begin(), axes.end(), sizes.begin(), sizes.end(), fits)) {
    throw Error("the tensor '", name, "' of ", value.type(), " cannot be ", name_of(tensor.dtype()),
                " of shape ", tensor.shape().text());
  }
  return tensor;
}

/// The named i32 tensor, which must hold `count` numbers from 0 to below `end`.
inline Tensor expect_indices(const Value& value, std::string_view name, Index count, Index end) {
  Tensor tensor = expect(value, name, {DType::i32}, {count});
  // Without a way out of the loop, it is vectorised.
  const auto limit = static_cast<unsigned>(std::clamp<Index>(end, 0, Index{INT32_MAX} + 1));
  int outside = 0;
  for (const int index : tensor.values<int>())
    outside |= static_cast<int>(static_cast<unsigned>(index) >= limit);
  if (outside != 0)
    throw Error("the tensor '", name, "' of ", value.type(),
                " holds a number which is not from 0 to ", end - 1);
  return tensor;
}

}  // namespace fovea
