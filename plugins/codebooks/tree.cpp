#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "codebooks/codebook.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

/// The rows of each cluster.
std::vector<std::vector<Index>> rows_by_cluster(std::span<const int> clusters, Index count) {
  std::vector<std::vector<Index>> rows(count);
  for (Index row = 0; row < std::ssize(clusters); ++row) rows[clusters[row]].push_back(row);
  return rows;
}

struct Tree : Codebook {
  static constexpr About about{
      "codebook.tree",
      "A large vocabulary, by k-means within the clusters of k-means (Nistér and Stewénius, 2006). "
      "Finding a word costs twice the root of their number. There are fewer words if there are few "
      "descriptors."};

  Tree() : Codebook(65'536, 1'000'000) {}

  Param<int> iterations{this, "iterations", 8, "The most rounds of each k-means.", {1, 10'000}};

  Tensor centres_of(const Tensor& points, std::uint64_t seed, const Context& context) const {
    // A word from a handful of descriptors still catches another view of them.
    const Index distinct = count_distinct(points, static_cast<Index>(std::sqrt(*size)));
    const Index count = std::min(distinct, std::max<Index>(1, points.rows() / 4));
    return kmeans(points, {count, *iterations, seed}, context).centres;
  }

  Fit update(const Round& round) const override {
    const Tensor points = round.rows["descriptors"];
    if (points.size() == 0)
      throw Error("the images have no descriptors; are they blank or too small?");
    const Tensor top = centres_of(points, round.seed, round);
    const auto members = rows_by_cluster(nearest_centres(points, top, round), top.rows());
    std::vector<Field> state(top.rows());
    round.parallel_for(top.rows(), [&](Index b) {
      state[b] = {message("branch.", b), members[b].empty() ? top.slice(b, 1)
                                                            : centres_of(points.select(members[b]),
                                                                         mix(round.seed, b), {})};
    });
    state.push_back({"trunk", top});
    return {Value("codebook.tree/1", std::move(state))};
  }

  void restore(const Value& state) override {
    const Tensor top = expect(state, "trunk", {DType::u8, DType::f32}, {any_size, any_size});
    std::vector<Tensor> branches;
    std::vector<std::vector<Index>> lists(top.rows());
    Index count = 0;
    for (std::vector<Index>& list : lists) {
      branches.push_back(expect(state, message("branch.", branches.size()), {top.dtype()},
                                {any_size, top.cols()}));
      while (std::ssize(list) < branches.back().rows()) list.push_back(count++);
    }
    const Tensor leaves = joined_rows(branches);
    search = CellSearch(top, leaves, std::move(lists));
    centres = as_floats(leaves);
  }

  void process(Item& item) const override {
    const Features given = item[features];
    Array<int> ids({given.places.rows()});
    search.assign(finite(given.magnitudes()), ids.values());
    set_words(item, given, std::move(ids).freeze(), centres);
  }

  CellSearch search;
  Tensor centres;
};

FOVEA_NODE(Tree);

}  // namespace
}  // namespace fovea
