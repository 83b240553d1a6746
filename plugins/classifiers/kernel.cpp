#include "classifiers/kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <string_view>

#include "common/exponential.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

constexpr std::array names{"linear", "intersection", "chi2", "rbf"};
constexpr std::array kernel_terms{Term::product, Term::minimum, Term::chi_squared,
                                  Term::squared_difference};

bool is_exponential(Kernel::Kind kind) {
  return kind == Kernel::chi2 || kind == Kernel::rbf;
}

}  // namespace

Kernel::Kind Kernel::named(std::string_view name) {
  return static_cast<Kind>(std::find(names.begin(), names.end(), name) - names.begin());
}

Kernel Kernel::scaled_for(Kind kind, Matrix<const float> vectors, double gamma) {
  Kernel{kind}.check(vectors);
  const Index count = std::min<Index>(vectors.rows, 256);
  Array<float> sample({count, vectors.cols});
  for (Index i = 0; i < count; ++i)
    std::copy_n(&vectors(i * vectors.rows / count, 0), vectors.cols, &sample[i * vectors.cols]);
  Array<float> sums({count, count});
  pair_sums(kernel_terms.at(kind), sample.matrix(), sample.matrix(), sums.matrix());
  double mean = 0;
  for (Index i = 0; i < count; ++i) {
    const std::span<float> row = sums.matrix().row(i);
    mean += (is_exponential(kind)
                 ? std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(count)
                 : row[i]) /
            static_cast<double>(count);
  }
  if (!std::isfinite(mean)) throw Error("the vectors are too large to square; scale them down");
  return {kind, mean > 1e-30 ? static_cast<float>((is_exponential(kind) ? gamma : 1) / mean) : 1};
}

void Kernel::check(Matrix<const float> vectors) const {
  if (kind == intersection || kind == chi2)
    require_not_negative({vectors.data, vectors.data + vectors.rows * vectors.cols},
                         message("the ", names.at(kind), " kernel"));
}

void Kernel::operator()(Matrix<const float> a, Matrix<const float> b, Matrix<float> out) const {
  pair_sums(kernel_terms.at(kind), a, b, out);
  const std::span<float> values(out.data, out.rows * out.cols);
  const float factor = is_exponential(kind) ? -scale : scale;
  for (float& value : values) value *= factor;
  if (is_exponential(kind)) exponentiate(values);
}

}  // namespace fovea
