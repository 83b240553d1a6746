#include "host/column.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <memory>
#include <span>
#include <utility>

namespace fovea::host {

bool Column::accepts(const Tensor& tensor) const {
  return shape_[0] == 0 || tensor.rows() == 0 ||
         (tensor.dtype() == dtype_ && tensor.shape().with_rows(0) == shape_.with_rows(0));
}

void Column::append(const Tensor& tensor, Index first, Index count) {
  if (shape_[0] == 0) {
    dtype_ = tensor.dtype();
    shape_ = tensor.shape().with_rows(0);
  }
  const Index used = shape_[0] * row_bytes();
  const Index added = count * row_bytes();
  if (!file_ && used + added > capacity_) {
    capacity_ = std::max(used + added, capacity_ + capacity_ / 2);
    char* old = data_.release();
    char* grown = static_cast<char*>(std::realloc(old, capacity_));
    data_.reset(grown ? grown : old);
    if (!grown) throw std::bad_alloc();
  }
  const std::span<const char> bytes = tensor.bytes().subspan(first * row_bytes(), added);
  if (file_)
    file_->write(used, bytes);
  else
    std::copy(bytes.begin(), bytes.end(), data_.get() + used);
  shape_ = shape_.with_rows(shape_[0] + count);
}

void Column::keep(std::span<const Index> rows) {
  const Index bytes = row_bytes();
  const std::shared_ptr<char> mapped = file_ ? file_->map(shape_[0] * bytes) : nullptr;
  char* data = file_ ? mapped.get() : data_.get();
  for (Index to = 0; bytes > 0 && to < std::ssize(rows); ++to) {
    std::memmove(data + to * bytes, data + rows[to] * bytes, bytes);
  }
  shape_ = shape_.with_rows(std::ssize(rows));
}

void Column::spill() {
  auto file = std::make_unique<SpillFile>();
  file->write(0, {data_.get(), static_cast<std::size_t>(bytes_in_memory())});
  file_ = std::move(file);
  data_.reset();
}

Tensor Column::finish() && {
  if (file_) {
    const std::shared_ptr<char> mapped = file_->map(shape_[0] * row_bytes());
    return Tensor::view(dtype_, shape_, mapped.get(), mapped);
  }
  const char* start = data_.get();
  return Tensor::view(dtype_, shape_, start, std::move(data_));
}

}  // namespace fovea::host
