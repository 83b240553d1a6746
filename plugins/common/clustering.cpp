#include "common/clustering.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/graph_eigenvectors.hpp"
#include "common/neighbours.hpp"
#include "common/packed_rows.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

constexpr Index points_per_task = 96;

void require_points(Index points, Index clusters) {
  if (points < clusters)
    throw Error("there are only ", points, " examples for ", clusters,
                " clusters. Use more or larger images, or a smaller 'size'");
}

struct Merge {
  float cost;
  Index kept;
  Index absorbed;
};

std::vector<Merge> ward_merges(Matrix<const float> points, const Context& context) {
  Array<float> storage = plain_copy(points);
  const Matrix<float> means = storage.matrix();
  std::vector<float> sizes(points.rows, 1);
  const auto cost = [&](Index a, Index b) {
    return sizes[a] * sizes[b] / (sizes[a] + sizes[b]) *
           squared_distance(means.row(a), means.row(b));
  };
  std::vector<Index> alive = all_rows(points.rows);
  std::vector<Index> chain;
  std::vector<Merge> merges;
  while (alive.size() > 1) {
    context.throw_if_cancelled();
    if (chain.empty()) chain.push_back(alive[0]);
    const Index last = chain.back();
    // The link before wins a tie, or the chain could circle.
    const Index before =
        chain.size() > 1 ? chain[chain.size() - 2] : alive[alive[0] == last ? 1 : 0];
    Merge best{cost(last, before), before, last};
    for (const Index other : alive) {
      const float each = other == last ? INFINITY : cost(last, other);
      if (each < best.cost) best = {each, other, last};
    }
    if (chain.size() == 1 || best.kept != before) {
      chain.push_back(best.kept);
      continue;
    }
    chain.resize(chain.size() - 2);
    sizes[before] += sizes[last];
    for (Index k = 0; k < points.cols; ++k)
      means(before, k) += (means(last, k) - means(before, k)) * sizes[last] / sizes[before];
    std::erase(alive, last);
    merges.push_back(best);
  }
  return merges;
}

float automatic_radius(Matrix<const float> points, Index rank, const Context& context) {
  std::vector<float> radii(points.rows);
  context.parallel_chunks(points.rows, points_per_task, [&](Index first, Index count) {
    Array<float> distances({count, points.rows});
    pair_sums(Term::squared_difference, points.slice(first, count), points, distances.matrix());
    for (Index i = 0; i < count; ++i) {
      const std::span<float> row = distances.matrix().row(i);
      std::nth_element(row.begin(), row.begin() + rank, row.end());
      radii[first + i] = std::sqrt(row[rank]);
    }
  });
  return static_cast<float>(std::accumulate(radii.begin(), radii.end(), 0.0) /
                            static_cast<double>(points.rows));
}

/// Moves each of `modes` to the mean of the points near it until none moves, and returns whether
/// that came about. `densities` gets the number of those points.
bool climb(Matrix<float> modes, std::span<float> densities, Matrix<const float> points,
           float radius) {
  constexpr int most_steps = 300;
  std::vector<Index> moving = all_rows(modes.rows);
  for (int step = 0; step < most_steps && !moving.empty(); ++step) {
    Array<float> from({std::ssize(moving), points.cols});
    for (Index i = 0; i < std::ssize(moving); ++i)
      std::copy_n(&modes(moving[i], 0), points.cols, &from[i * points.cols]);
    Array<float> distances({std::ssize(moving), points.rows});
    pair_sums(Term::squared_difference, from.matrix(), points, distances.matrix());
    std::vector<Index> still_moving;
    for (Index i = 0; i < std::ssize(moving); ++i) {
      std::vector<float> sum(points.cols);
      float count = 0;
      for (Index row = 0; row < points.rows; ++row) {
        if (distances.matrix()(i, row) > radius * radius) continue;
        add_scaled(1, points.row(row), sum);
        ++count;
      }
      if (count == 0) continue;
      densities[moving[i]] = count;
      for (Index k = 0; k < points.cols; ++k) modes(moving[i], k) = sum[k] / count;
      if (std::sqrt(squared_distance(modes.row(moving[i]), from.matrix().row(i))) >
              1e-3F * radius &&
          radius > 0)
        still_moving.push_back(moving[i]);
    }
    moving = std::move(still_moving);
  }
  return moving.empty();
}

/// D^-1/2 A D^-1/2, where A counts whether each of two points is among the other's neighbours.
Links normalised_affinities(const Tensor& points, Index neighbours) {
  Links links(points.rows());
  Index i = 0;
  for (const auto& nearest :
       NeighbourSearch(points, Metric::l2).nearest(points.matrix<float>(), neighbours + 1)) {
    for (const Index j : nearest) {
      links[i].push_back({j});
      links[j].push_back({i});
    }
    ++i;
  }
  for (std::vector<Link>& own : links) {
    for (Link& link : own)
      link.weight = 1 / std::sqrt(static_cast<float>(own.size() * links[link.to].size()));
  }
  return links;
}

/// Renumbers from 0, in order of first appearance.
std::vector<int> renumbered(std::vector<int> clusters) {
  std::vector<int> numbers(clusters.size(), -1);
  int next = 0;
  for (int& cluster : clusters) {
    if (numbers[cluster] < 0) numbers[cluster] = next++;
    cluster = numbers[cluster];
  }
  return clusters;
}

}  // namespace

std::vector<int> ward_clusters(Matrix<const float> points, Index count, const Context& context) {
  require_points(points.rows, count);
  std::vector<Merge> merges = ward_merges(points, context);
  std::stable_sort(merges.begin(), merges.end(),
                   [](const Merge& a, const Merge& b) { return a.cost < b.cost; });
  std::vector<Index> parents = all_rows(points.rows);
  for (const Merge& merge : std::span(merges).first(points.rows - count))
    parents[merge.absorbed] = merge.kept;
  std::vector<int> roots(points.rows);
  for (Index row = 0; row < points.rows; ++row) {
    Index root = row;
    while (parents[root] != root) root = parents[root];
    roots[row] = static_cast<int>(parents[row] = root);
  }
  return renumbered(std::move(roots));
}

Prototypes agglomerate(const Tensor& points, Index count, const Context& context) {
  return {cluster_means(points, ward_clusters(points.matrix<float>(), count, context), context)};
}

Prototypes mean_shift(const Tensor& points, Index most, double radius, const Context& context) {
  const auto all = points.matrix<float>();
  require_points(all.rows, 1);
  const float reach =
      radius > 0 ? static_cast<float>(radius)
                 : automatic_radius(
                       all, std::min(std::max<Index>(all.rows / most, 1), all.rows - 1), context);
  Array<float> climbed = plain_copy(all);
  std::vector<float> densities(all.rows);
  std::atomic<bool> converged = true;
  context.parallel_chunks(all.rows, points_per_task, [&](Index first, Index count) {
    if (!climb(climbed.matrix().slice(first, count), std::span(densities).subspan(first, count),
               all, reach))
      converged = false;
  });
  const Tensor modes = std::move(climbed).freeze();
  std::vector<Index> order = all_rows(all.rows);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return densities[a] > densities[b]; });
  std::vector<Index> kept;
  for (auto row = order.begin(); row != order.end() && std::ssize(kept) < most; ++row) {
    const auto is_near = [&](Index other) {
      return squared_distance(modes.matrix<float>().row(*row), modes.matrix<float>().row(other)) <=
             reach * reach;
    };
    if (std::none_of(kept.begin(), kept.end(), is_near)) kept.push_back(*row);
  }
  return {modes.select(kept), {}, converged, message(kept.size(), " peaks at radius ", reach)};
}

Prototypes spectral_clusters(const Tensor& points, Index count, Index neighbours,
                             const Context& context) {
  require_points(points.rows(), count);
  Array<float> places =
      leading_eigenvectors(normalised_affinities(points, neighbours), count, context);
  for (Index row = 0; row < points.rows(); ++row) normalise_l2(places.matrix().row(row));
  // Clusters lie in nearly orthogonal directions here. Ward's method finds them all, where k-means
  // from random points often would not.
  return {points, Tensor::of(ward_clusters(places.matrix(), count, context))};
}

}  // namespace fovea
