#include "classifiers/preconditioner.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/eigenvectors.hpp"
#include "common/moments.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

/// Of the cross-entropy near a typical solution, summed over the logits.
constexpr double typical_logit_curvature = 0.1;
constexpr Index max_sample_rows = 512;
constexpr Index min_axis_count = 16;
constexpr Index max_axis_count = 128;
constexpr int power_iterations = 3;
/// Float products cannot resolve smaller ratios of two curvatures.
constexpr float min_curvature_ratio = 1e-10F;

/// An estimate of the Hessian over the scaled features: factor' * factor + diag(penalties). Its
/// diagonal is about 1, except for constant features, whose rows and columns are 0.
struct HessianEstimate {
  Tensor factor;  ///< f32, sampled rows x features
  std::vector<float> penalties;

  Index count_varying_features() const {
    return std::ranges::count_if(penalties, [](float penalty) { return penalty > 0; });
  }

  double compute_trace() const {
    const auto values = factor.values<float>();
    return std::accumulate(penalties.begin(), penalties.end(), double{dot(values, values)});
  }
};

struct CurvatureAxes {
  Tensor axes;  ///< f32, orthonormal rows
  std::vector<float> curvatures;
};

/// Evenly spaced rows among those with a positive weight.
std::vector<Index> sample_weighted_rows(const Examples& examples) {
  std::vector<Index> rows = all_rows(examples.vectors.rows);
  std::erase_if(rows, [&](Index row) { return examples.weights[row] <= 0; });
  const Index count = std::min(std::ssize(rows), max_sample_rows);
  for (Index i = 0; i < count; ++i) rows[i] = rows[i * std::ssize(rows) / count];
  rows.resize(count);
  return rows;
}

/// Orthogonal iteration. `principal_components` does not serve: it omits the diagonal term, and
/// drops the axes of low variance that matter here.
CurvatureAxes find_leading_axes(const HessianEstimate& hessian, Index count,
                                const Context& context) {
  const auto factor = hessian.factor.matrix<float>();
  const std::vector<float>& penalties = hessian.penalties;
  Array<float> basis({count, factor.cols});
  Random random(0);
  for (Index i = 0; i < count * factor.cols; ++i)
    basis[i] = penalties[i % factor.cols] > 0 ? static_cast<float>(random.uniform() - 0.5) : 0;
  orthonormalise(basis.matrix());
  // A shift leaves the eigenvectors as they are, and keeps the rows independent in float.
  const float shift = 1e-6F * static_cast<float>(hessian.compute_trace());
  for (int iteration = 0; iteration < power_iterations; ++iteration) {
    Array<float> projections = product(factor, basis.matrix(), context);
    Array<float> columns = product(transposed(factor), transposed(projections.matrix()), context);
    const Matrix<float> axes = basis.matrix();
    for (Index axis = 0; axis < count; ++axis) {
      for (Index j = 0; j < factor.cols; ++j)
        axes(axis, j) = columns[j * count + axis] + (penalties[j] + shift) * axes(axis, j);
    }
    orthonormalise(axes);
  }

  Array<float> projections = product(factor, basis.matrix(), context);
  const std::vector<float> origin(factor.cols);
  std::vector<float> curvatures(count);
  for (Index axis = 0; axis < count; ++axis) {
    curvatures[axis] = weighted_squared_distance(basis.matrix().row(axis), origin, penalties);
    for (Index row = 0; row < factor.rows; ++row)
      curvatures[axis] += projections[row * count + axis] * projections[row * count + axis];
  }
  return {std::move(basis).freeze(), std::move(curvatures)};
}

/// Doubles the number of axes while as many again could hold all the remaining curvature.
CurvatureAxes find_dominant_axes(const HessianEstimate& hessian, const Context& context) {
  const Index limit = std::min(hessian.count_varying_features(), max_axis_count);
  for (Index count = min_axis_count;; count *= 2) {
    CurvatureAxes leading = find_leading_axes(hessian, std::min(count, limit), context);
    const double remainder =
        hessian.compute_trace() -
        std::accumulate(leading.curvatures.begin(), leading.curvatures.end(), 0.0);
    if (count >= limit ||
        remainder > static_cast<double>(count) * std::ranges::min(leading.curvatures))
      return leading;
  }
}

}  // namespace

Preconditioner::Preconditioner(const Examples& examples, const Architecture& architecture,
                               double penalty, const Context& context)
    : class_count_(architecture.sizes.back()), row_scales_(examples.vectors.cols) {
  const Index feature_count = examples.vectors.cols;
  const double logit_curvature = typical_logit_curvature / static_cast<double>(class_count_);
  const std::vector<float> variances = moments_of(examples.vectors, examples.weights).variances;
  std::vector<float> penalties(feature_count);
  for (Index j = 0; j < feature_count; ++j) {
    if (variances[j] == 0) continue;  // a scale of 0 keeps the weights of a constant feature at 0
    const double curvature =
        logit_curvature * variances[j] * architecture.scale * architecture.scale + penalty;
    row_scales_[j] = static_cast<float>(1 / std::sqrt(curvature));
    penalties[j] = std::max(static_cast<float>(penalty / curvature), min_curvature_ratio);
  }

  const std::vector<Index> rows = sample_weighted_rows(examples);
  Array<float> factor = architecture.inputs(examples.vectors, rows);
  const auto row_weight =
      static_cast<float>(std::sqrt(logit_curvature / static_cast<double>(rows.size())));
  for (Index row = 0; row < std::ssize(rows); ++row) {
    for (Index j = 0; j < feature_count; ++j)
      factor[row * feature_count + j] *= row_weight * row_scales_[j];
  }
  const HessianEstimate hessian{std::move(factor).freeze(), std::move(penalties)};
  if (hessian.count_varying_features() > 0) {
    // The axes are shrunk to the lowest curvature among them, which is then scaled to 1.
    const auto [axes, curvatures] = find_dominant_axes(hessian, context);
    const auto [lowest, highest] = std::ranges::minmax(curvatures);
    const float target = std::max(lowest, min_curvature_ratio * highest);
    axes_ = axes;
    packed_axes_ = PackedRows(axes.matrix<float>());
    for (const float curvature : curvatures)
      axis_scales_.push_back(std::sqrt(target / std::max(curvature, target)));
    for (float& scale : row_scales_) scale /= std::sqrt(target);
  }
  row_scales_.push_back(static_cast<float>(1 / std::sqrt(logit_curvature)));
}

void Preconditioner::transform_gradient(std::span<float> gradient) const {
  scale_rows(gradient);
  shrink_axes(gradient);
}

void Preconditioner::transform_step(std::span<float> step) const {
  shrink_axes(step);
  scale_rows(step);
}

void Preconditioner::scale_rows(std::span<float> parameters) const {
  for (Index row = 0; row < std::ssize(row_scales_); ++row) {
    for (float& value : parameters.subspan(row * class_count_, class_count_))
      value *= row_scales_[row];
  }
}

void Preconditioner::shrink_axes(std::span<float> parameters) const {
  if (axis_scales_.empty()) return;
  const Matrix<float> weights{parameters.data(), axes_.cols(), class_count_};
  Array<float> corrections({class_count_, axes_.rows()});
  packed_axes_.products(transposed(weights), corrections.matrix());
  for (Index c = 0; c < class_count_; ++c) {
    for (Index axis = 0; axis < axes_.rows(); ++axis)
      corrections.matrix()(c, axis) *= axis_scales_[axis] - 1;
  }
  PackedRows(corrections.matrix()).add_products(transposed(axes_.matrix<float>()), weights);
}

}  // namespace fovea
