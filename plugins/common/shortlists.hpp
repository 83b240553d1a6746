// Learns the cells and lists of a CellSearch.
#pragma once

#include <cstdint>

#include "fovea/context.hpp"

namespace fovea {

struct Shortlists {
  Tensor cells;  ///< like the centres
  Tensor lists;  ///< i32, cells x length: rows of the centres
};

/// For each cell, the centres that are most often nearest to its points. Lists are long enough to
/// hold the nearest centre of `least_recall` of the last quarter of `points`, when they are learnt
/// from the rest; flat points, which are all zeros, do not count. Both tensors are absent if that
/// would not halve the work of searching all centres.
Shortlists learn_shortlists(const Tensor& points, const Tensor& centres, double least_recall,
                            std::uint64_t seed, const Context& context = {});

}  // namespace fovea
