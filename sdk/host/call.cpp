#include "host/call.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <utility>
#include <vector>

#include "fovea/value.hpp"

namespace fovea::host {
namespace {

Tensor copy_of(const fovea_tensor& tensor) {
  if (!tensor.name || tensor.dtype < 0 || tensor.dtype >= std::ssize(dtype_names) ||
      tensor.rank < 0) {
    throw Error("a tensor lacks its name, element type or rank");
  }
  const auto dtype = static_cast<DType>(tensor.dtype);
  const Shape shape(std::span<const Index>(tensor.shape, tensor.rank));
  const auto* first = static_cast<const std::uint8_t*>(tensor.data);
  const Tensor bytes = Tensor::of(std::vector(first, first + shape.size() * size_of(dtype)));
  return {dtype, shape, bytes.bytes().data(), bytes.owner()};
}

const fovea_value* copy_value(const fovea_host* host, const char* type, const fovea_tensor* tensors,
                              std::size_t count) noexcept {
  try {
    std::vector<Field> fields;
    for (const fovea_tensor& tensor : std::span(tensors, count)) {
      Tensor copy = copy_of(tensor);
      fields.push_back({tensor.name, std::move(copy)});
    }
    return Value(type, std::move(fields)).detach();
  } catch (const std::exception& error) {
    host->fail(host, error.what());
    return nullptr;
  }
}

}  // namespace

bool is_resource_error(int error_number) {
  return std::ranges::contains(std::array{ENOMEM, EMFILE, ENFILE, ENOSPC, EDQUOT, EFBIG},
                               error_number);
}

void Services::set_classes(std::vector<std::string> classes) {
  classes_ = std::move(classes);
  class_pointers_.clear();
  for (const std::string& name : classes_) class_pointers_.push_back(name.c_str());
}

Call::Call(Services& services, std::string_view node)
    : fovea_host{.struct_size = sizeof(fovea_host),
                 .class_count = services.classes().size(),
                 .classes = services.classes().data(),
                 .fail =
                     [](const fovea_host* host, const char* text) noexcept {
                       // Libraries report exhausted resources in many forms, but all set errno.
                       of(host).is_fatal_ |= is_resource_error(errno);
                       of(host).failure_ = text;
                       return 1;
                     },
                 .log =
                     [](const fovea_host* host, int level, const char* text) noexcept {
                       of(host).services_.log(of(host).node_, level, text);
                     },
                 .progress =
                     [](const fovea_host* host, Index done, Index total) noexcept {
                       of(host).services_.progress(of(host).node_, done, total);
                     },
                 .cancelled =
                     [](const fovea_host* host) noexcept {
                       return of(host).services_.cancelled() ? 1 : 0;
                     },
                 .parallel_for =
                     [](const fovea_host* host, Index count, void (*body)(void*, Index),
                        void* data) noexcept {
                       of(host).services_.parallel_for(count,
                                                       [=](Index index) { body(data, index); });
                     },
                 .make_value = copy_value,
                 .output_file =
                     [](const fovea_host* host, const char* suffix) noexcept {
                       return of(host).services_.output_file(of(host).node_, suffix);
                     },
                 .item_file =
                     [](const fovea_host* host, const char* suffix) noexcept {
                       return of(host).services_.item_file(of(host).node_, suffix);
                     },
                 .threads = services.threads(),
                 .reserve =
                     [](const fovea_host* host, Index bytes) noexcept {
                       // A call that waited while it held memory could wait for itself.
                       if (bytes <= 0 || of(host).reserved_ > 0) return;
                       of(host).services_.reserve(bytes);
                       of(host).reserved_ = bytes;
                     },
                 .fail_run =
                     [](const fovea_host* host, const char* text) noexcept {
                       of(host).is_fatal_ = true;
                       return host->fail(host, text);
                     }},
      services_(services),
      node_(node) {
  errno = 0;
}

void Call::check(int status) const {
  if (status == 0) return;
  const std::string cause =
      failure_.empty() ? message("status ", status, " with no message") : failure_;
  if (is_fatal_) throw FatalError("node '", node_, "' failed: ", cause);
  throw Error(cause);
}

}  // namespace fovea::host
