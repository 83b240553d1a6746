#include <algorithm>
#include <array>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

#include "common/kmeans.hpp"
#include "common/mixture.hpp"
#include "common/vectors.hpp"
#include "fovea/plugin.hpp"
#include "inspection/good_class.hpp"

namespace fovea {
namespace {

constexpr const char* state_type = "inspect.novelty/1";
constexpr Index rare_per_image = 2000;
constexpr Index least_tiles_per_cluster = 50;
/// No cluster's reach is less than this for each value, which is what chance alone gives.
constexpr float least_reach_per_value = 3;

/// The clusters of some rows. None is narrower than those of the first `usual` rows are on average.
std::vector<Field> clusters_of(const Tensor& points, Index usual, Index most, const Round& round) {
  const Index count = std::max<Index>(
      1, count_distinct(points, least_tiles_per_cluster * most) / least_tiles_per_cluster);
  const Tensor centres = kmeans(points, {count, 15, round.seed}, round).centres;
  const std::vector<int> nearest = nearest_centres(points, centres, round);
  const auto deviations_of = [&](Index rows) {
    const std::vector<Index> numbers = all_rows(rows);
    return Deviations(points.matrix<float>(), centres.matrix<float>(),
                      std::vector<int>(numbers.begin(), numbers.end()),
                      std::span(nearest).first(rows), std::vector<float>(rows, 1));
  };
  Deviations common = deviations_of(usual);
  Deviations all = deviations_of(points.rows());
  Array<float> weights(centres.shape());
  for (Index k = 0; k < centres.cols(); ++k) {
    float floor = 1e-6F;
    for (Index c = 0; c < count; ++c)
      floor += common.second.matrix()(c, k) / static_cast<float>(usual);
    for (Index c = 0; c < count; ++c)
      weights.matrix()(c, k) =
          1 / std::max(all.second.matrix()(c, k) / std::max(all.counts[c], 1.0F), floor);
  }
  return {{"centres", centres}, {"weights", std::move(weights).freeze()}};
}

struct Novelty : Estimator {
  static constexpr About about{
      "inspect.novelty",
      "Learns what the tiles of good parts look like, and scores how unlike them each tile is. It "
      "clusters random tiles, then those and the rarest, such as on edges and marks, and lastly "
      "finds how far each cluster reaches."};

  Input<Vectors> tiles{this, "vectors", "One for each tile."};
  FitInput<Labels> labels{this, "labels", "The image's class. Defective parts are passed over."};
  Output<Scores> scores{this, "scores",
                        "For each tile, its squared Mahalanobis distance from the nearest cluster, "
                        "over that of the cluster's furthest good tile."};
  GoodClass good{this};
  Param<int> size{this, "size", 64, "The most clusters.", {1, 4096}};
  Param<int> samples{this,
                     "samples",
                     40'000,
                     "Learn from this many random tiles, and half as many rare ones.",
                     {.min = 2}};

  struct Distances {
    std::vector<int> clusters;
    std::vector<float> squares;
  };

  Distances distances_of(const Tensor& rows, const Context& context) const {
    require_length(rows, centres.cols());
    Distances found{nearest_centres(rows, centres, context), std::vector<float>(rows.rows())};
    const auto all = rows.matrix<float>();
    const auto middles = centres.matrix<float>();
    const auto scales = weights.matrix<float>();
    for (Index i = 0; i < all.rows; ++i) {
      const int c = found.clusters[i];
      float sum = 0;
      for (Index k = 0; k < all.cols; ++k)
        sum += scales(c, k) * (all(i, k) - middles(c, k)) * (all(i, k) - middles(c, k));
      found.squares[i] = sum;
    }
    return found;
  }

  Pass first_pass() const override {
    return {.limits = {{*samples}, {*samples / 2, true, "rare"}, {1, true, "furthest"}}};
  }

  Rows collect(const Item& item) const override {
    const Tensor all = finite(item[tiles].rows);
    const Tensor rows = good.has(item[labels], item) ? all : all.slice(0, 0);
    if (!centres) return {{"vectors", rows}};
    const auto [clusters, squares] = distances_of(rows, item);
    std::vector<Index> rare = all_rows(rows.rows());
    const Index count = std::min(rows.rows() / 20, rare_per_image);
    std::partial_sort(
        rare.begin(), rare.begin() + count, rare.end(),
        [&own = squares](Index a, Index b) { return std::tie(own[b], a) < std::tie(own[a], b); });
    rare.resize(count);
    return {{"rare.vectors", rows.select(rare)},
            {"rare.score", Tensor::of(squares).select(rare)},
            {"rare.group", Array<int>({count}, 0).freeze()},
            {"furthest.score", Tensor::of(squares)},
            {"furthest.group", Tensor::of(clusters)}};
  }

  Fit update(const Round& round) const override {
    if (round.number == 1) {
      const Tensor usual = round.rows["vectors"];
      if (usual.size() == 0) throw Error("the good parts have no tiles; add images of good parts");
      return {Value(state_type, clusters_of(usual, usual.rows(), *size, round)), first_pass(),
              round.rows};
    }
    if (round.number == 2) {
      const Tensor usual = round.working["vectors"];
      const Tensor both = joined_rows(std::array{usual, round.rows["rare.vectors"]});
      return {Value(state_type, clusters_of(both, usual.rows(), *size, round)), first_pass()};
    }
    std::vector<float> found(centres.rows(),
                             least_reach_per_value * static_cast<float>(centres.cols()));
    for (Index i = 0; i < round.rows["furthest.group"].rows(); ++i) {
      float& reach = found[round.rows["furthest.group"].values<int>()[i]];
      reach = std::max(reach, round.rows["furthest.score"].values<float>()[i]);
    }
    return {Value(
        state_type,
        {{"centres", centres}, {"weights", weights}, {"reaches", Tensor::of(std::move(found))}})};
  }

  void restore(const Value& state) override {
    centres = expect(state, "centres", {DType::f32}, {any_size, any_size});
    weights = expect(state, "weights", {DType::f32}, {centres.rows(), centres.cols()});
    if (state.find("reaches")) reaches = expect(state, "reaches", {DType::f32}, {centres.rows()});
  }

  void process(Item& item) const override {
    const Vectors given = item[tiles];
    const auto furthest = reaches.values<float>();
    Distances found = distances_of(finite(given.rows), item);
    for (std::size_t i = 0; i < found.squares.size(); ++i)
      found.squares[i] /= furthest[found.clusters[i]];
    item.set(scores, {Tensor::of(std::move(found.squares), {given.rows.rows(), 1}), given.regions});
  }

  Tensor centres;
  Tensor weights;
  Tensor reaches;
};

FOVEA_NODE(Novelty);

}  // namespace
}  // namespace fovea
