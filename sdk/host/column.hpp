#pragma once

#include <cstdlib>
#include <memory>
#include <span>

#include "host/spill_file.hpp"

namespace fovea::host {

/// A tensor that grows by rows. It uses realloc, which moves large blocks without copying them, so
/// gathering never needs twice the memory.
class Column {
 public:
  /// Whether rows of this tensor can follow those already here.
  bool accepts(const Tensor& tensor) const;
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }

  void append(const Tensor& tensor, Index first, Index count);
  /// Drops all rows but these, which ascend.
  void keep(std::span<const Index> rows);
  Tensor finish() &&;

  Index bytes_in_memory() const { return file_ ? 0 : shape_[0] * row_bytes(); }
  /// Moves the rows to a file, where later ones follow them.
  void spill();

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  Index row_bytes() const { return shape_.row_size() * size_of(dtype_); }

  DType dtype_ = DType::u8;
  Shape shape_{0};
  std::unique_ptr<char, Free> data_;
  Index capacity_ = 0;
  std::unique_ptr<SpillFile> file_;
};

}  // namespace fovea::host
