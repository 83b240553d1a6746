#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "common/vectors.hpp"

namespace fovea {

/// The vectors of several items as one matrix, so that a product has enough rows to run at speed.
class Batch {
 public:
  /// `vectors_of(item)` must give rows of `length` values, or none.
  template <class Items, class VectorsOf>
  Batch(const Items& items, Index length, const VectorsOf& vectors_of) : length_(length) {
    parts_.reserve(items.size());
    regions_.reserve(items.size());
    for (const auto& item : items) {
      Vectors given = vectors_of(item);
      require_length(given.rows, length);
      parts_.push_back(std::move(given.rows));
      regions_.push_back(std::move(given.regions));
    }
  }

  Tensor rows() const {
    const Tensor all = joined_rows(parts_);
    return all.reshaped({all.rows(), length_});
  }

  /// Gives each item its own rows of `results`.
  template <class Items, class Port>
  void deal(const Tensor& results, Items& items, const Port& port) const {
    Index first = 0;
    for (std::size_t i = 0; i < parts_.size(); first += parts_[i++].rows())
      items[i].set(port, {results.slice(first, parts_[i].rows()), regions_[i]});
  }

 private:
  Index length_;
  std::vector<Tensor> parts_;
  std::vector<Regions> regions_;
};

}  // namespace fovea
