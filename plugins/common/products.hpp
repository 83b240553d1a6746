// Sums over pairs of float vectors. A pair's result depends on the pair and the SIMD target alone,
// not on the other rows of a call.
#pragma once

#include <cfloat>
#include <cmath>
#include <span>

#include "fovea/tensor.hpp"

namespace fovea {

enum class Term {
  product,
  absolute_difference,
  squared_difference,
  minimum,
  chi_squared,  ///< (a - b)^2 / (a + b), for values that are not negative
};

/// out(i, j) = the sum of the term over the elements of a.row(i) and b.row(j)
void pair_sums(Term term, Matrix<const float> a, Matrix<const float> b, Matrix<float> out);

/// For long rows. PackedRows is faster for short ones.
inline void dot_products(Matrix<const float> a, Matrix<const float> b, Matrix<float> out) {
  pair_sums(Term::product, a, b, out);
}

float squared_distance(std::span<const float> a, std::span<const float> b);

float weighted_squared_distance(std::span<const float> a, std::span<const float> b,
                                std::span<const float> weights);

float dot(std::span<const float> a, std::span<const float> b);

/// sum += scale * x
void add_scaled(float scale, std::span<const float> x, std::span<float> sum);

/// out = scale * (x - centre)
void centre_and_scale(std::span<const float> x, std::span<const float> centre, float scale,
                      std::span<float> out);

inline bool all_finite(std::span<const float> values) {
  int others = 0;
  for (const float value : values) others |= static_cast<int>(!(std::abs(value) <= FLT_MAX));
  return others == 0;
}

}  // namespace fovea
