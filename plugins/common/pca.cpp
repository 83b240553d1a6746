#include "common/pca.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "common/eigenvectors.hpp"
#include "common/moments.hpp"
#include "common/packed_rows.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

constexpr Index longest_solved_directly = 512;
constexpr int subspace_iterations = 6;

/// Below this share of the first variance, a direction is rounding noise.
constexpr float min_variance_fraction = 1e-6F;

/// Orthonormal rows that nearly span the leading axes.
Array<float> leading_subspace(Matrix<const float> centred, Index size, std::uint64_t seed,
                              const Context& context) {
  Array<float> mixes({centred.rows, size});
  Random random(seed);
  for (float& value : mixes.values()) value = static_cast<float>(random.normal());
  Array<float> basis({size, centred.cols});
  for (int iteration = 0; iteration < subspace_iterations; ++iteration) {
    if (iteration > 0) mixes = product(centred, basis.matrix(), context);
    basis = plain_copy(
        transposed(product(transposed(centred), transposed(mixes.matrix()), context).matrix()));
    orthonormalise(basis.matrix());
  }
  return basis;
}

Array<float> centred_copy(Matrix<const float> rows, std::span<const float> mean) {
  Array<float> centred({rows.rows, rows.cols});
  for (Index row = 0; row < rows.rows; ++row)
    centre_and_scale(rows.row(row), mean, 1, centred.matrix().row(row));
  return centred;
}

/// The scatter is summed over blocks of rows that stay in cache.
Eigenvectors axes_of(Matrix<const float> rows, std::span<const float> mean, Index count,
                     const Context& context) {
  constexpr Index block_rows = 256;
  Array<float> scatter({rows.cols, rows.cols}, 0);
  for (Index start = 0; start < rows.rows; start += block_rows) {
    Array<float> block = centred_copy(rows.slice(start, block_rows), mean);
    const Strided columns = transposed(block.matrix());
    const PackedRows packed(columns);
    context.parallel_chunks(rows.cols, 64, [&](Index first, Index size) {
      packed.add_products(columns.slice(first, size), scatter.matrix().slice(first, size));
    });
    context.throw_if_cancelled();
  }
  return largest_eigenvectors(scatter.matrix(), count);
}

}  // namespace

Pca principal_components(Matrix<const float> rows, Index components, std::uint64_t seed,
                         const Context& context) {
  if (rows.rows < 2)
    throw Error("it needs at least 2 examples, and got ", rows.rows, ". Use more or larger images");
  Moments moments = moments_of(rows);
  if (moments.total_variance() == 0)
    throw Error("all ", rows.rows, " examples are the same, so they have no principal axes");

  Index count = std::min({components, rows.cols, rows.rows - 1});
  Eigenvectors found;
  if (rows.cols <= std::max(longest_solved_directly, 2 * count)) {
    found = axes_of(rows, moments.means, count, context);
  } else {
    Array<float> centred = centred_copy(rows, moments.means);
    Array<float> basis = leading_subspace(
        centred.matrix(), std::min(count + count / 2 + 10, rows.rows - 1), seed, context);
    found = axes_of(product(centred.matrix(), basis.matrix(), context).matrix(),
                    std::vector<float>(basis.matrix().rows), count, context);
    found.vectors =
        product(found.vectors.matrix<float>(), transposed(basis.matrix()), context).freeze();
  }
  while (found.values[count - 1] < min_variance_fraction * found.values[0])
    found.values.resize(--count);
  for (float& variance : found.values) variance /= static_cast<float>(rows.rows - 1);
  return {Tensor::of(std::move(moments.means)), found.vectors.slice(0, count),
          Tensor::of(std::move(found.values))};
}

}  // namespace fovea
