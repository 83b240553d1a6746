#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "fovea/fitting.hpp"
#include "host/column.hpp"

namespace fovea::host {

/// Concatenates the rows of a pass in item order, within the limits that the pass set.
class Gatherer {
 public:
  /// Columns go to disk, the largest first, while those in memory hold more than `most_bytes`.
  explicit Gatherer(Pass pass, Index most_bytes = INT64_MAX)
      : pass_(std::move(pass)), most_bytes_(most_bytes) {}

  /// Call it in item order. `seed` is the item's, and decides which rows a sample keeps.
  void add(const Value& rows, Index item, std::uint64_t seed);
  Value finish() &&;

 private:
  /// Within its group, a row with a lower key is kept before one with a higher.
  struct Rank {
    int group = 0;
    double key = 0;
  };

  struct Stream {
    const Pass::Limit* limit = nullptr;
    std::map<std::string, Column> columns;
    std::vector<Index> items;
    std::vector<Rank> ranks;
    std::map<int, double> cutoffs;  ///< for each full group, the key that a new row must beat
    std::size_t rows_after_thinning = 0;

    void add(const std::vector<Field>& fields, Index item, Index first, Index count);
    void add_limited(const std::vector<Field>& fields, Index item,
                     const std::vector<Rank>& offered);
    void thin();
  };

  static std::vector<Rank> rank(const Value& rows, const Pass::Limit& limit, Index count,
                                std::uint64_t seed);
  Stream& stream_for(const std::string& name, const std::vector<Field>& fields);

  void keep_within_budget();

  Pass pass_;
  Index most_bytes_;
  std::map<std::string, Stream> streams_;
};

}  // namespace fovea::host
