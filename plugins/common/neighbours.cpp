// Euclidean search compares copies that are rounded to bytes, which is several times faster. By the
// triangle inequality a true distance differs from the rounded one by no more than the two vectors
// moved, so only the few vectors within that much of the best need comparing as floats.
#include "common/neighbours.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "common/products.hpp"

namespace fovea {
namespace {

constexpr Index vectors_per_block = 1152;

/// Covers the error of float sums.
constexpr double leeway = 1.0001;

using Candidate = std::pair<double, Index>;

/// The `count` least distances offered so far, as a heap with the worst on top.
class Shortlist {
 public:
  explicit Shortlist(Index count) : count_(count) {}

  double worst() const { return std::ssize(heap_) < count_ ? HUGE_VAL : heap_.front().first; }

  void offer(const Candidate& candidate) {
    if (std::ssize(heap_) == count_) {
      if (!(candidate < heap_.front())) return;
      std::pop_heap(heap_.begin(), heap_.end());
      heap_.pop_back();
    }
    heap_.push_back(candidate);
    std::push_heap(heap_.begin(), heap_.end());
  }

  std::vector<Index> rows() && {
    std::sort_heap(heap_.begin(), heap_.end());
    std::vector<Index> rows;
    rows.reserve(heap_.size());
    for (const auto& [distance, row] : heap_) rows.push_back(row);
    return rows;
  }

 private:
  Index count_;
  std::vector<Candidate> heap_;
};

/// The vectors that may be among one query's nearest. Distances are in steps.
struct Contenders {
  /// Few come under the limit, so runs are first tested as a whole.
  void offer(std::span<const int> squared_distances, Index first_row) {
    constexpr Index run = 32;
    Index i = 0;
    for (; i + run <= std::ssize(squared_distances); i += run) {
      int near = 0;
      for (const int distance : squared_distances.subspan(i, run))
        near |= static_cast<int>(distance <= limit);
      if (near != 0) offer_each(squared_distances.subspan(i, run), first_row + i);
    }
    offer_each(squared_distances.subspan(i), first_row + i);
  }

  void offer_each(std::span<const int> squared_distances, Index first_row) {
    for (Index i = 0; i < std::ssize(squared_distances); ++i) {
      if (squared_distances[i] > limit) continue;
      all.emplace_back(std::sqrt(squared_distances[i]), first_row + i);
      best.offer(all.back());
      const double reach = (best.worst() + 2 * doubt) * leeway;
      limit = static_cast<int>(std::min<double>(reach * reach + 1, INT32_MAX));
    }
  }

  Shortlist best;
  double doubt = 0;
  int limit = INT32_MAX;
  std::vector<Candidate> all{};
};

}  // namespace

NeighbourSearch::NeighbourSearch(Tensor vectors, Metric metric)
    : vectors_(std::move(vectors)), metric_(metric), lowest_(vectors_.cols(), FLT_MAX) {
  if (metric == Metric::l1) return;
  const auto all = vectors_.matrix<float>();
  std::vector<float> highest(all.cols, -FLT_MAX);
  for (Index row = 0; row < all.rows; ++row) {
    const float* values = &all(row, 0);
    for (Index k = 0; k < all.cols; ++k) {
      lowest_[k] = std::min(lowest_[k], values[k]);
      highest[k] = std::max(highest[k], values[k]);
    }
  }
  float range = 1e-30F;
  for (Index k = 0; k < all.cols; ++k) range = std::max(range, highest[k] - lowest_[k]);
  levels_ = std::min(255.0F, std::floor(std::sqrt(2e9F / static_cast<float>(all.cols))));
  per_step_ = levels_ / std::min(range, FLT_MAX);
  for (Index first = 0; first < all.rows; first += vectors_per_block) {
    const auto block = all.slice(first, vectors_per_block);
    Array<std::uint8_t> bytes({block.rows, block.cols});
    for (Index row = 0; row < block.rows; ++row)
      most_moved_ = std::max(most_moved_, round_to_bytes(block.row(row), &bytes[row * block.cols]));
    blocks_.emplace_back(std::move(bytes).freeze());
  }
}

float NeighbourSearch::round_to_bytes(std::span<const float> vector, std::uint8_t* bytes) const {
  Array<float> moves({std::ssize(vector)});
  float* moved = moves.data();
  const float* lowest = lowest_.data();
  const float per_step = per_step_;
  const float top = levels_;
  for (std::size_t k = 0; k < vector.size(); ++k) {
    moved[k] = (vector[k] - lowest[k]) * per_step;
    const int level = static_cast<int>(std::min(top, std::max(0.0F, moved[k] + 0.5F)));
    bytes[k] = static_cast<std::uint8_t>(level);
    moved[k] -= static_cast<float>(level);
  }
  return std::sqrt(dot(moves.values(), moves.values()));
}

std::vector<std::vector<Index>> NeighbourSearch::nearest(Matrix<const float> queries,
                                                         Index count) const {
  if (metric_ == Metric::l1) return nearest_by_l1(queries, count);
  Array<std::uint8_t> bytes({queries.rows, queries.cols});
  std::vector<Contenders> contenders;
  contenders.reserve(queries.rows);
  for (Index q = 0; q < queries.rows; ++q)
    contenders.push_back(
        {Shortlist(count), round_to_bytes(queries.row(q), &bytes[q * queries.cols]) + most_moved_});
  Array<int> buffer({queries.rows, vectors_per_block});
  for (Index first = 0; first < vectors_.rows(); first += vectors_per_block) {
    const Matrix<int> distances{buffer.data(), queries.rows,
                                std::min(vectors_per_block, vectors_.rows() - first)};
    blocks_[first / vectors_per_block].squared_distances(bytes.matrix(), distances);
    for (Index q = 0; q < queries.rows; ++q) contenders[q].offer(distances.row(q), first);
  }

  const auto all = vectors_.matrix<float>();
  std::vector<std::vector<Index>> found;
  for (Index q = 0; q < queries.rows; ++q) {
    std::sort(contenders[q].all.begin(), contenders[q].all.end());
    Shortlist exact(count);
    for (const auto& [rounded, row] : contenders[q].all) {
      if (rounded > (exact.worst() + contenders[q].doubt) * leeway) break;
      exact.offer(
          {per_step_ * std::sqrt(double{squared_distance(queries.row(q), all.row(row))}), row});
    }
    found.push_back(std::move(exact).rows());
  }
  return found;
}

std::vector<std::vector<Index>> NeighbourSearch::nearest_by_l1(Matrix<const float> queries,
                                                               Index count) const {
  std::vector shortlists(queries.rows, Shortlist(count));
  Array<float> buffer({queries.rows, vectors_per_block});
  for (Index first = 0; first < vectors_.rows(); first += vectors_per_block) {
    const auto block = vectors_.matrix<float>().slice(first, vectors_per_block);
    const Matrix<float> sums{buffer.data(), queries.rows, block.rows};
    pair_sums(Term::absolute_difference, queries, block, sums);
    for (Index q = 0; q < queries.rows; ++q) {
      for (Index i = 0; i < block.rows; ++i) shortlists[q].offer({sums(q, i), first + i});
    }
  }
  std::vector<std::vector<Index>> found;
  found.reserve(shortlists.size());
  for (Shortlist& shortlist : shortlists) found.push_back(std::move(shortlist).rows());
  return found;
}

}  // namespace fovea
