#pragma once

#include <atomic>
#include <utility>

#include "fovea/abi.h"

namespace fovea::detail {

/// One counted reference to a value from either side of the plugin boundary.
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : Ref(share(other.raw_)) {}
  Ref(Ref&& other) noexcept : raw_(other.detach()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Ref() {
    if (raw_) raw_->release(raw_);
  }

  static Ref adopt(const fovea_value* raw) { return Ref(raw); }
  static Ref share(const fovea_value* raw) {
    if (raw) raw->retain(raw);
    return Ref(raw);
  }

  const fovea_value* get() const { return raw_; }
  const fovea_value* detach() { return std::exchange(raw_, nullptr); }

 private:
  explicit Ref(const fovea_value* raw) : raw_(raw) {}

  const fovea_value* raw_ = nullptr;
};

/// Keeps any C++ object alive behind the ABI's `retain` and `release`.
template <class Payload>
struct Counted : fovea_value {
  explicit Counted(Payload held)
      : fovea_value{&add, &drop, "", 0, nullptr}, payload(std::move(held)) {}

  static void add(const fovea_value* raw) {
    static_cast<const Counted*>(raw)->count.fetch_add(1, std::memory_order_relaxed);
  }
  static void drop(const fovea_value* raw) {
    const auto* self = static_cast<const Counted*>(raw);
    if (self->count.fetch_sub(1, std::memory_order_acq_rel) == 1) delete self;
  }

  Payload payload;
  mutable std::atomic<int> count{1};
};

}  // namespace fovea::detail
