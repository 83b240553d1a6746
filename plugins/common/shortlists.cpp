#include "common/shortlists.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/kmeans.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

/// A whole number of the search's tiles, on every processor.
constexpr Index granule = 48;

/// With fewer points than this for a cell, recall cannot be told.
constexpr Index least_points_per_cell = 100;

/// For each cell, all centres: by how many of `sample` they are nearest to, then by distance.
std::vector<std::vector<int>> rank_centres(Matrix<const float> distances,
                                           std::span<const Index> sample,
                                           std::span<const int> cell_of,
                                           std::span<const int> centre_of) {
  Array<int> storage({distances.rows, distances.cols}, 0);
  const Matrix<int> hits = storage.matrix();
  for (const Index row : sample) ++hits(cell_of[row], centre_of[row]);
  std::vector<std::vector<int>> rankings(distances.rows, std::vector<int>(distances.cols));
  for (Index cell = 0; cell < distances.rows; ++cell) {
    std::iota(rankings[cell].begin(), rankings[cell].end(), 0);
    std::stable_sort(rankings[cell].begin(), rankings[cell].end(), [&](int a, int b) {
      return std::pair(-hits(cell, a), distances(cell, a)) <
             std::pair(-hits(cell, b), distances(cell, b));
    });
  }
  return rankings;
}

std::vector<Index> rows_that_are_not_flat(const Tensor& points) {
  const std::vector<char> zeros(points.row_bytes());
  std::vector<Index> rows = all_rows(points.rows());
  std::erase_if(rows, [&](Index row) {
    return std::memcmp(&points.bytes()[row * points.row_bytes()], zeros.data(), zeros.size()) == 0;
  });
  return rows;
}

}  // namespace

Shortlists learn_shortlists(const Tensor& points, const Tensor& centres, double least_recall,
                            std::uint64_t seed, const Context& context) {
  // The two steps cost least when they are about equally long.
  const Index count =
      granule * std::max<Index>(1, std::lround(4 * std::sqrt(centres.rows()) / granule));
  const std::vector<Index> sample = rows_that_are_not_flat(points);
  if (2 * (count + granule) > centres.rows() ||
      std::ssize(sample) < least_points_per_cell * count || count_distinct(points, count) < count)
    return {};
  const Tensor cells = kmeans(points, {count, 8, seed}, context).centres;
  const std::vector<int> cell_of = nearest_centres(points, cells, context);
  const std::vector<int> centre_of = nearest_centres(points, centres, context);
  Array<float> distances({count, centres.rows()});
  pair_sums(Term::squared_difference, as_floats(cells).matrix<float>(),
            as_floats(centres).matrix<float>(), distances.matrix());

  const std::size_t held_out = sample.size() / 4;
  const auto trial = rank_centres(
      distances.matrix(), std::span(sample).first(sample.size() - held_out), cell_of, centre_of);
  std::vector<Index> places;
  for (const Index row : std::span(sample).last(held_out)) {
    const std::vector<int>& ranking = trial[cell_of[row]];
    places.push_back(std::find(ranking.begin(), ranking.end(), centre_of[row]) - ranking.begin());
  }
  const auto last_needed =
      places.begin() + static_cast<Index>(least_recall * static_cast<double>(held_out - 1));
  std::nth_element(places.begin(), last_needed, places.end());
  const Index length = (*last_needed / granule + 1) * granule;
  if (2 * (count + length) > centres.rows()) return {};

  Array<int> lists({count, length});
  int* out = lists.data();
  for (const auto& ranking : rank_centres(distances.matrix(), sample, cell_of, centre_of)) {
    std::copy_n(ranking.begin(), length, out);
    std::sort(out, out + length);  // so that the first of equal centres wins, as in a full search
    out += length;
  }
  return {cells, std::move(lists).freeze()};
}

}  // namespace fovea
