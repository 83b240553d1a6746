#pragma once

#include <span>
#include <vector>

#include "fovea/tensor.hpp"

namespace fovea {

struct Moments {
  std::vector<float> means;
  std::vector<float> variances;
  double weight = 0;  ///< of all the rows together

  double total_variance() const;
};

/// Of each column. With `weights`, of the rows in those proportions.
Moments moments_of(Matrix<const float> rows, std::span<const float> weights = {});

/// The same of the chosen rows alone. Without any, they are zeros.
Moments moments_of(Matrix<const float> rows, std::span<const float> weights,
                   std::span<const Index> chosen);

}  // namespace fovea
