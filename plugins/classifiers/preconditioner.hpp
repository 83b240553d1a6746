#pragma once

#include <span>
#include <vector>

#include "classifiers/layers.hpp"
#include "common/packed_rows.hpp"

namespace fovea {

/// Standardized coordinates for the parameters of a linear classifier, in which the curvature of
/// its penalized loss is about 1 whatever the units of the features. Each feature is scaled, and
/// then the directions in which many vary together, such as overall brightness, are shrunk.
class Preconditioner {
 public:
  /// `penalty` is the curvature that regularization adds to the mean loss, for each weight.
  Preconditioner(const Examples& examples, const Architecture& architecture, double penalty,
                 const Context& context);

  /// Converts a gradient to standardized coordinates.
  void transform_gradient(std::span<float> gradient) const;
  /// Converts a step from standardized coordinates. It is the transpose of `transform_gradient`.
  void transform_step(std::span<float> step) const;

 private:
  void scale_rows(std::span<float> parameters) const;
  void shrink_axes(std::span<float> parameters) const;

  Index class_count_;
  std::vector<float> row_scales_;  ///< for each feature, then for the biases
  Tensor axes_;                    ///< f32, orthonormal rows over the features
  PackedRows packed_axes_;
  std::vector<float> axis_scales_;  ///< from 0 to 1
};

}  // namespace fovea
