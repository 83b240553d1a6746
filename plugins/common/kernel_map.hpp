#pragma once

#include <span>
#include <vector>

#include "fovea/tensor.hpp"

namespace fovea {

enum class AdditiveKernel { chi2, intersection, jensen_shannon };

/// The homogeneous kernel map of Vedaldi and Zisserman (2012), with their rectangular window: it
/// expands each value into 2 * order + 1, whose dot products approximate the kernel.
class KernelMap {
 public:
  KernelMap() = default;
  /// `gamma` is the degree of homogeneity: 1 for the kernel itself.
  KernelMap(AdditiveKernel kernel, int order, double gamma);

  Index expansion() const { return expansion_; }
  /// A negative value maps to the negated features of its magnitude.
  void apply(std::span<const float> values, float* features) const;

 private:
  Index expansion_ = 0;
  std::vector<float> table_;
};

}  // namespace fovea
