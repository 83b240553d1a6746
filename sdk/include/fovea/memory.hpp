// The memory under tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace fovea::detail {

/// Uninitialised bytes on a 64-byte boundary. They are aligned here, since glibc takes several
/// times as long over an aligned allocation as over a plain one.
class AlignedBytes {
 public:
  explicit AlignedBytes(std::size_t size) : block_(allocate_padded(size)) {
    start_ = block_.get();
    std::size_t room = size + alignment;
    std::align(alignment, size, start_, room);

#ifdef __SANITIZE_ADDRESS__
    ASAN_POISON_MEMORY_REGION(data<char>() + size, room - size);
#endif
  }

  template <class T>
  T* data() const {
    return static_cast<T*>(start_);
  }

 private:
  static constexpr std::size_t alignment = 64;
  struct Free {
    void operator()(void* block) const { ::operator delete(block); }
  };

  static void* allocate_padded(std::size_t size) {
    if (size > PTRDIFF_MAX - alignment) throw std::bad_array_new_length();
    return ::operator new(size + alignment);
  }

  std::unique_ptr<void, Free> block_;
  void* start_ = nullptr;
};

}  // namespace fovea::detail
