#include "common/moments.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "common/products.hpp"
#include "common/vectors.hpp"

#define HWY_TARGET_INCLUDE "common/moments.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace {

void add_differences(std::span<const float> row, const float* origin, double weight,
                     double* HWY_RESTRICT sums, double* HWY_RESTRICT squares) {
  for (std::size_t k = 0; k < row.size(); ++k) {
    const double difference = row[k] - origin[k];
    sums[k] += weight * difference;
    squares[k] += weight * difference * difference;
  }
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(add_differences);

double Moments::total_variance() const {
  return std::accumulate(variances.begin(), variances.end(), 0.0);
}

Moments moments_of(Matrix<const float> rows, std::span<const float> weights) {
  return moments_of(rows, weights, all_rows(rows.rows));
}

// Sums are of differences from the first row that counts, so a constant column has no variance at
// all.
Moments moments_of(Matrix<const float> rows, std::span<const float> weights,
                   std::span<const Index> chosen) {
  Moments moments{std::vector<float>(rows.cols), std::vector<float>(rows.cols)};
  std::vector<double> sums(rows.cols);
  std::vector<double> squares(rows.cols);
  const float* origin = nullptr;
  for (const Index row : chosen) {
    const double weight = weights.empty() ? 1 : weights[row];
    if (weight <= 0) continue;
    if (!origin) origin = rows.row(row).data();
    moments.weight += weight;
    HWY_DYNAMIC_DISPATCH(add_differences)
    (rows.row(row), origin, weight, sums.data(), squares.data());
  }
  for (Index k = 0; origin && k < rows.cols; ++k) {
    const double shift = sums[k] / moments.weight;
    moments.means[k] = static_cast<float>(origin[k] + shift);
    moments.variances[k] =
        static_cast<float>(std::max(0.0, squares[k] / moments.weight - shift * shift));
  }
  if (!all_finite(moments.variances))
    throw Error("the vectors are too large to square; scale them down");
  return moments;
}

}  // namespace fovea
#endif
