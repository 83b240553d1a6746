#include "common/kmeans.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <unordered_set>
#include <utility>
#include <vector>

#include "common/nearest_centre.hpp"
#include "common/products.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

constexpr Index points_per_task = 2048;
constexpr Index clusters_per_task = 32;

/// At most `count` rows that differ from each other, in random order.
std::vector<Index> distinct_rows(const Tensor& points, Index count, Random& random) {
  std::vector<Index> rows(points.rows());
  std::iota(rows.begin(), rows.end(), 0);
  random.shuffle(rows);
  std::unordered_set<std::string_view> seen;
  std::vector<Index> chosen;
  for (auto row = rows.begin(); row != rows.end() && std::ssize(chosen) < count; ++row) {
    if (seen.emplace(points.bytes().data() + *row * points.row_bytes(), points.row_bytes()).second)
      chosen.push_back(*row);
  }
  return chosen;
}

/// The mean of each list of rows. Bytes are rounded to multiples of `step`.
template <class T>
Tensor means(Matrix<const T> points, const std::vector<std::vector<Index>>& members, int step,
             const Context& context) {
  using Sum = std::conditional_t<std::is_integral_v<T>, Index, double>;
  Array<T> centres({std::ssize(members), points.cols});
  context.parallel_chunks(std::ssize(members), clusters_per_task, [&](Index first, Index count) {
    for (Index cluster = first; cluster < first + count; ++cluster) {
      std::vector<Sum> sums(points.cols);
      for (const Index row : members[cluster]) {
        std::transform(sums.begin(), sums.end(), &points(row, 0), sums.begin(), std::plus<Sum>());
      }
      const auto size = static_cast<Sum>(members[cluster].size());
      std::transform(sums.begin(), sums.end(), &centres.matrix()(cluster, 0), [&](Sum sum) {
        if constexpr (std::is_integral_v<T>)
          return static_cast<T>(step *
                                std::min<Sum>((sum + size * step / 2) / (size * step), 255 / step));
        else
          return static_cast<T>(sum / size);
      });
    }
  });
  return std::move(centres).freeze();
}

Tensor means(const Tensor& points, const std::vector<std::vector<Index>>& members,
             const Context& context, int step = 1) {
  if (points.dtype() == DType::u8)
    return means(points.matrix<std::uint8_t>(), members, step, context);
  return means(points.matrix<float>(), members, step, context);
}

/// The step that makes the search quicker, if it adds under 1% to the squared error.
int step_of_centres(const Tensor& points, const Tensor& centres, std::span<const int> nearest) {
  constexpr int coarse = NearestCentre::coarse_step;
  if (points.dtype() != DType::u8) return 1;
  const auto bytes = points.matrix<std::uint8_t>();
  const auto centre_bytes = centres.matrix<std::uint8_t>();
  Index error = 0;
  Index values = 0;
  for (Index row = 0; row < bytes.rows; row += 1 + bytes.rows / 1000, values += bytes.cols) {
    for (Index k = 0; k < bytes.cols; ++k) {
      const int difference = bytes(row, k) - centre_bytes(nearest[row], k);
      error += difference * difference;
    }
  }
  return 100 * values * coarse * coarse / 12 < error ? coarse : 1;
}

}  // namespace

std::vector<int> nearest_centres(const Tensor& points, const Tensor& centres,
                                 const Context& context) {
  const NearestCentre search(centres);
  std::vector<int> nearest(points.rows());
  context.parallel_chunks(points.rows(), points_per_task, [&](Index first, Index count) {
    search.assign(points.slice(first, count), std::span(nearest).subspan(first, count));
  });
  return nearest;
}

Tensor cluster_means(const Tensor& points, std::span<const int> clusters, const Context& context) {
  std::vector<std::vector<Index>> members(*std::max_element(clusters.begin(), clusters.end()) + 1);
  for (Index row = 0; row < points.rows(); ++row) members[clusters[row]].push_back(row);
  return means(points, members, context);
}

Index count_distinct(const Tensor& points, Index most) {
  Random random(0);
  return std::ssize(distinct_rows(points, most, random));
}

Clustering kmeans(const Tensor& points, const KMeansOptions& options, const Context& context) {
  Random random(options.seed);
  std::vector<std::vector<Index>> members;
  for (const Index row : distinct_rows(points, options.clusters, random)) members.push_back({row});
  if (std::ssize(members) < options.clusters) {
    throw Error("there are only ", members.size(), " different examples for ", options.clusters,
                " clusters. Use more or larger images, or a smaller 'size'");
  }
  Clustering result{options.start ? options.start : means(points, members, context)};

  std::vector<int> before;
  while (result.iterations < options.iterations) {
    context.progress(result.iterations, options.iterations);
    std::vector<int> nearest = nearest_centres(points, result.centres, context);
    const Index changed = std::transform_reduce(before.begin(), before.end(), nearest.begin(),
                                                Index{0}, std::plus(), std::not_equal_to());
    result.converged =
        !before.empty() &&
        static_cast<double>(changed) <= options.tolerance * static_cast<double>(points.rows());
    if (result.converged) break;
    for (auto& rows : members) rows.clear();
    for (Index row = 0; row < points.rows(); ++row) members[nearest[row]].push_back(row);
    for (auto& rows : members) {
      if (rows.empty()) rows.push_back(random.below(points.rows()));
    }
    result.centres =
        means(points, members, context, step_of_centres(points, result.centres, nearest));
    before = std::move(nearest);
    ++result.iterations;
  }
  return result;
}

Clustering best_kmeans(const Tensor& points, KMeansOptions options, int runs,
                       const Context& context) {
  Clustering best;
  double least = HUGE_VAL;
  for (int run = 0; run < runs; ++run, options.seed = mix(options.seed, run)) {
    Clustering found = kmeans(points, options, context);
    if (runs == 1) return found;
    double error = 0;
    Index row = 0;
    for (const int centre : nearest_centres(points, found.centres, context))
      error += squared_distance(points.matrix<float>().row(row++),
                                found.centres.matrix<float>().row(centre));
    if (run == 0 || error < least) std::tie(best, least) = std::tie(found, error);
  }
  return best;
}

}  // namespace fovea
