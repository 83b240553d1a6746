#pragma once

#include <cstdint>

#include "fovea/context.hpp"

namespace fovea {

struct Pca {
  Tensor mean;       ///< f32, length
  Tensor axes;       ///< f32, components x length
  Tensor variances;  ///< f32, components; falling
};

/// At most `components` principal axes: fewer if the rows vary in fewer directions. Long rows are
/// first reduced by random subspace iteration (Halko, Martinsson and Tropp, 2011).
Pca principal_components(Matrix<const float> rows, Index components, std::uint64_t seed,
                         const Context& context = {});

}  // namespace fovea
