#pragma once

#include <vector>

#include "fovea/context.hpp"

namespace fovea {

/// A sparse symmetric matrix with eigenvalues from -1 to 1, such as a graph's normalised
/// affinities. Entries of a row may repeat a column, and then add up.
struct Link {
  Index to = 0;
  float weight = 0;
};
using Links = std::vector<std::vector<Link>>;

/// Its eigenvectors of the `count` largest eigenvalues, as columns; the largest first.
Array<float> leading_eigenvectors(const Links& links, Index count, const Context& context = {});

}  // namespace fovea
