#pragma once

#include <string_view>

#include "common/dual_solver.hpp"
#include "fovea/value.hpp"

namespace fovea {

/// A similarity of two vectors, scaled to suit the data.
struct Kernel {
  enum Kind : int { linear, intersection, chi2, rbf };
  static Kind named(std::string_view name);

  /// The distances within chi2 and rbf are multiplied by `gamma` over their mean. The other two are
  /// divided by a vector's mean similarity to itself.
  static Kernel scaled_for(Kind kind, Matrix<const float> vectors, double gamma);

  /// Throws if the kernel is not defined for these.
  void check(Matrix<const float> vectors) const;
  void operator()(Matrix<const float> a, Matrix<const float> b, Matrix<float> out) const;

  Kind kind = rbf;
  float scale = 1;
};

}  // namespace fovea
