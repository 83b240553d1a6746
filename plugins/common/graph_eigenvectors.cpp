// Subspace iteration with a Chebyshev filter (Zhou, Saad, Tiago and Chelikowsky, 2006).
#include "common/graph_eigenvectors.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "common/eigenvectors.hpp"
#include "common/packed_rows.hpp"
#include "common/products.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

constexpr int most_iterations = 50;
constexpr int highest_degree = 100;
constexpr float tolerance = 2e-4F;

/// Of the first eigenvector over the last. With more, floats would lose the last.
constexpr double most_gain = 1e4;

/// sum += scale * links * columns
void add_product(float scale, const Links& links, Matrix<const float> columns, Matrix<float> sum) {
  for (Index row = 0; row < sum.rows; ++row) {
    for (const auto& [to, weight] : links[row])
      add_scaled(scale * weight, columns.row(to), sum.row(row));
  }
}

/// Magnifies the parts of the columns whose eigenvalues are above `cut`.
Array<float> filtered(const Links& links, Array<float> columns, float cut) {
  const float radius = (cut + 1) / 2;
  const float centre = cut - radius;
  const double degree = std::acosh(most_gain) / std::acosh((1.0 - centre) / radius);
  Array<float> before({columns.matrix().rows, columns.matrix().cols}, 0);
  for (int step = 0; step < std::clamp<double>(degree, 1, highest_degree); ++step) {
    const float scale = (step == 0 ? 1.0F : 2.0F) / radius;
    for (float& value : before.values()) value = -value;
    add_scaled(-scale * centre, columns.values(), before.values());
    add_product(scale, links, columns.matrix(), before.matrix());
    std::swap(before, columns);
  }
  return columns;
}

}  // namespace

Array<float> leading_eigenvectors(const Links& links, Index count, const Context& context) {
  const Index size = std::min(std::ssize(links), count + count / 4 + 6);
  Array<float> columns({std::ssize(links), size});
  Random random(0);
  for (float& value : columns.values()) value = static_cast<float>(random.uniform() - 0.5);
  for (int iteration = 1;; ++iteration) {
    Array<float> basis = plain_copy(transposed(columns.matrix()));
    orthonormalise(basis.matrix());
    columns = plain_copy(transposed(basis.matrix()));
    Array<float> images({std::ssize(links), size}, 0);
    add_product(1, links, columns.matrix(), images.matrix());
    const Eigenvectors turn = largest_eigenvectors(
        product(basis.matrix(), transposed(images.matrix()), context).matrix(), size);
    columns = product(columns.matrix(), turn.vectors.matrix<float>(), context);
    images = product(images.matrix(), turn.vectors.matrix<float>(), context);

    std::vector<float> residuals(count);
    for (Index row = 0; row < std::ssize(links); ++row) {
      for (Index k = 0; k < count; ++k) {
        const float difference = images[row * size + k] - turn.values[k] * columns[row * size + k];
        residuals[k] += difference * difference;
      }
    }
    if (iteration == most_iterations ||
        *std::max_element(residuals.begin(), residuals.end()) < tolerance * tolerance)
      return plain_copy(transposed(transposed(columns.matrix()).slice(0, count)));
    columns = filtered(links, std::move(columns), std::clamp(turn.values.back(), -0.9F, 0.9999F));
  }
}

}  // namespace fovea
