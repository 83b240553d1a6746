#include "common/cell_search.hpp"

#include <cstring>
#include <span>
#include <utility>
#include <vector>

namespace fovea {

CellSearch::CellSearch(const Tensor& cells, const Tensor& centres,
                       std::vector<std::vector<Index>> lists)
    : cells_(cells), lists_(std::move(lists)) {
  for (const std::vector<Index>& list : lists_) listed_.emplace_back(centres.select(list));
}

// Flat parts of an image give runs of equal points, of which only the first is searched for.
void CellSearch::assign(const Tensor& points, std::span<int> nearest) const {
  const char* bytes = points.bytes().data();
  const Index row_bytes = points.row_bytes();
  std::vector<Index> searched;
  for (Index row = 0; row < points.rows(); ++row, bytes += row_bytes) {
    nearest[row] = -1;
    if (row == 0 || std::memcmp(bytes, bytes - row_bytes, row_bytes) != 0) searched.push_back(row);
  }
  cells_.assign(points, searched, nearest);
  std::vector<std::vector<Index>> members(lists_.size());
  for (const Index row : searched) members[nearest[row]].push_back(row);
  for (std::size_t cell = 0; cell < lists_.size(); ++cell) {
    listed_[cell].assign(points, members[cell], nearest);
    for (const Index row : members[cell])
      nearest[row] = static_cast<int>(lists_[cell][nearest[row]]);
  }
  for (Index row = 1; row < points.rows(); ++row) {
    if (nearest[row] < 0) nearest[row] = nearest[row - 1];
  }
}

}  // namespace fovea
