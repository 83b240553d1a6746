#include "common/prototypes.hpp"

#include <set>
#include <utility>
#include <vector>

#include "common/vectors.hpp"

namespace fovea {
namespace {

CellSearch search_by_shortlists(const Value& prototypes, const Tensor& points) {
  const Tensor cells = expect(prototypes, "cells", {points.dtype()}, {any_size, points.cols()});
  const auto listed =
      expect(prototypes, "shortlists", {DType::i32}, {cells.rows(), any_size}).matrix<int>();
  if (cells.rows() > points.rows() || listed.cols > points.rows())
    throw Error("its shortlists are too large");
  std::vector<std::vector<Index>> lists(listed.rows);
  for (Index cell = 0; cell < listed.rows; ++cell)
    lists[cell].assign(listed.row(cell).begin(), listed.row(cell).end());
  return {cells, points, std::move(lists)};
}

}  // namespace

PrototypeSearch::PrototypeSearch(const Value& prototypes, bool exact) {
  const Tensor points =
      expect(prototypes, "centres", {DType::u8, DType::f32}, {any_size, any_size});
  if (prototypes.find("cells") && !exact)
    quick_search_ = search_by_shortlists(prototypes, points);
  else
    search_ = NearestCentre(points);
  floats_ = points.dtype() == DType::f32;
  centres_ = as_floats(points);
  if (!prototypes.find("clusters")) return;
  clusters_ = expect_indices(prototypes, "clusters", points.rows(), points.rows());
  const std::set<int> numbers(clusters_.values<int>().begin(), clusters_.values<int>().end());
  if (*numbers.rbegin() >= std::ssize(numbers)) throw Error("a cluster has no prototype");
  centres_ = cluster_means(centres_, clusters_.values<int>());
}

Tensor PrototypeSearch::clusters_of(const Tensor& points) const {
  Array<int> ids({points.rows()});
  const Tensor alike = floats_ ? as_floats(points) : points;
  if (quick_search_)
    quick_search_->assign(alike, ids.values());
  else
    search_.assign(alike, ids.values());
  if (clusters_) {
    for (int& id : ids.values()) id = clusters_.values<int>()[id];
  }
  return std::move(ids).freeze();
}

}  // namespace fovea
