#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <iterator>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "common/cell_search.hpp"
#include "common/graph_eigenvectors.hpp"
#include "common/kmeans.hpp"
#include "common/nearest_centre.hpp"
#include "common/shortlists.hpp"
#include "support/support.hpp"

namespace fovea {
namespace {

template <class T>
std::vector<int> nearest_by_plain_loop(Matrix<const T> points, Matrix<const T> centres) {
  std::vector<int> nearest;
  for (Index p = 0; p < points.rows; ++p) {
    std::vector<double> distances(centres.rows);
    for (Index c = 0; c < centres.rows; ++c) {
      for (Index k = 0; k < points.cols; ++k)
        distances[c] += std::pow(1.0 * points(p, k) - centres(c, k), 2);
    }
    nearest.push_back(
        static_cast<int>(std::min_element(distances.begin(), distances.end()) - distances.begin()));
  }
  return nearest;
}

template <class T>
void expect_exact(const Tensor& points, const Tensor& centres) {
  std::vector<int> found(points.rows());
  NearestCentre(centres).assign(points, found);
  EXPECT_EQ(found, nearest_by_plain_loop(points.matrix<T>(), centres.matrix<T>()))
      << centres.shape().text();
}

TEST(NearestCentre, EqualsAPlainLoopAtAnySize) {
  on_every_simd_target([] {
    Random random(0);
    for (int round = 0; round < 40; ++round) {
      const Index length = round % 4 == 0 ? 1 : 1 + random.below(140);  // length 1 makes many ties
      const Shape points{random.below(30), length};
      const Shape centres{1 + random.below(120), length};
      expect_exact<std::uint8_t>(random_bytes(points, random), random_bytes(centres, random));
      expect_exact<float>(random_floats(points, random), random_floats(centres, random));
    }
  });
}

// Each point lies along a centre, with a product on either side of what 16 bits hold.
TEST(NearestCentre, CoarseCentresGiveExactResultsAtAnyLengthOfPoint) {
  on_every_simd_target([] {
    Random random(0);
    for (const Index length : {1, 3, 7, 30, 128, 300}) {
      Array<std::uint8_t> centres({50, length});
      const Index range = std::min<Index>(64, 222 / std::sqrt(length));
      for (auto& value : centres.values()) value = NearestCentre::coarse_step * random.below(range);
      Array<std::uint8_t> points({400, length});
      for (Index i = 0; i < 400 * length; ++i) {
        const Index percent = 60 + i / length / 4;
        points[i] =
            std::min<Index>(255, centres[i % (50 * length)] * percent / 100 + random.below(4));
      }
      expect_exact<std::uint8_t>(std::move(points).freeze(), std::move(centres).freeze());
    }
  });
}

TEST(NearestCentre, TheLongestBytesDoNotOverflow) {
  Array<std::uint8_t> extremes({3, NearestCentre::longest_bytes}, 255);
  std::fill_n(extremes.data(), NearestCentre::longest_bytes, 0);
  extremes[NearestCentre::longest_bytes] = 254;
  const Tensor rows = std::move(extremes).freeze();
  on_every_simd_target([&] { expect_exact<std::uint8_t>(rows, rows); });
}

TEST(CellSearch, FindsTheNearestInTheListOfTheNearestCell) {
  on_every_simd_target([] {
    Random random(0);
    const Tensor cells = random_bytes({5, 20}, random);
    const Tensor centres = random_bytes({70, 20}, random);
    std::vector<Index> rows(300);  // with runs of equal points
    for (Index& row : rows) row = random.below(60);
    std::sort(rows.begin() + 100, rows.end());
    const Tensor points = random_bytes({60, 20}, random).select(rows);
    std::vector<std::vector<Index>> lists(5);
    for (Index i = 0; i < 200; ++i) lists[i < 5 ? i : random.below(4)].push_back(random.below(70));
    std::vector<int> found(300);
    CellSearch(cells, centres, lists).assign(points, found);
    for (Index i = 0; i < 300; ++i) {
      const auto point = points.matrix<std::uint8_t>().slice(i, 1);
      const auto& list = lists[nearest_by_plain_loop(point, cells.matrix<std::uint8_t>())[0]];
      EXPECT_EQ(found[i],
                list[nearest_by_plain_loop(point, centres.select(list).matrix<std::uint8_t>())[0]]);
    }
  });
}

TEST(Shortlists, AreNotUsedWhereTheyWouldMiss) {
  Random random(0);
  EXPECT_FALSE(
      learn_shortlists(random_bytes({12'000, 64}, random), random_bytes({600, 64}, random), 0.95, 0)
          .cells);
}

TEST(KMeans, EndsWithEachCentreAtTheMeanOfItsPoints) {
  Random random(0);
  const Tensor points = random_floats({500, 3}, random);
  const Clustering found = kmeans(points, {7, 200, 1});
  ASSERT_TRUE(found.converged);
  const std::vector<int> nearest =
      nearest_by_plain_loop(points.matrix<float>(), found.centres.matrix<float>());
  std::vector<float> means(7 * 3);
  for (Index i = 0; i < points.size(); ++i) {
    means[nearest[i / 3] * 3 + i % 3] +=
        points.values<float>()[i] / std::count(nearest.begin(), nearest.end(), nearest[i / 3]);
  }
  EXPECT_THAT(elements(found.centres), Pointwise(FloatNear(1e-5), means));
}

TEST(KMeans, RoundsByteCentresCoarselyOnlyWhereTheClustersAreWide) {
  const auto centre_of = [](const std::vector<std::uint8_t>& values) {
    return kmeans(Tensor::of(values, {std::ssize(values), 1}), {1}).centres.value<std::uint8_t>();
  };
  EXPECT_EQ(centre_of({100, 106}), 103);
  EXPECT_EQ(centre_of({53, 153}), 104);
}

// Each step round a ring has the weight 1/2, so the eigenvalues are cosines, in close pairs.
TEST(GraphEigenvectors, AreTheSlowestWavesOfARing) {
  for (const Index size : {7, 400}) {
    Links ring(size);
    for (Index i = 0; i < size; ++i)
      ring[i] = {{(i + 1) % size, 0.5F}, {(i + size - 1) % size, 0.5F}};
    Array<float> found = leading_eigenvectors(ring, 5);
    for (const int frequency : {0, 1, 2}) {
      std::array<double, 5> overlaps{};
      double norm = 0;
      for (Index i = 0; i < size; ++i) {
        const double wave = std::cos(2 * std::numbers::pi * frequency * i / size);
        norm += wave * wave;
        for (int k = 0; k < 5; ++k) overlaps[k] += wave * found.matrix()(i, k);
      }
      EXPECT_NEAR(
          std::inner_product(overlaps.begin(), overlaps.end(), overlaps.begin(), 0.0) / norm, 1,
          0.01)
          << size;
    }
  }
}

Features features_of(const std::vector<std::uint8_t>& values) {
  return {Tensor::of(values, {std::ssize(values), 1}),
          Array<float>({std::ssize(values), 4}, 0).freeze(),
          {1, 1}};
}

TEST(KMeansNode, FindsTwoGroupsAndRoundsTheirMeans) {
  Harness node(plugin("codebooks"), "codebook.kmeans", {{"size", 2}});
  const Value state = node.fit({{{"features", features_of({1, 2, 2})}},
                                {{"features", features_of({})}},
                                {{"features", features_of({200, 204})}}});
  const auto centres = elements<std::uint8_t>(state["centres"]);
  EXPECT_THAT(centres, ::testing::UnorderedElementsAre(2, 202));
  const auto ids = elements<int>(node.process<Words>({{"features", features_of({101, 103})}}).ids);
  EXPECT_THAT((std::array{centres[ids[0]], centres[ids[1]]}), ElementsAre(2, 202));
  EXPECT_EQ(node.process<Words>({{"features", features_of({})}}).ids.size(), 0);
}

TEST(KMeansNode, FindsMostWordsByShortlistsAndAllIfExact) {
  Random random(0);
  const auto features = [&](Index count) {
    return Features{random_bytes({count, 8}, random), Array<float>({count, 4}, 0).freeze(), {1, 1}};
  };
  Harness quick(plugin("codebooks"), "codebook.kmeans", {{"iterations", 3}});
  Harness exact(plugin("codebooks"), "codebook.kmeans", {{"exact", true}});
  const Value state = quick.fit({{{"features", features(30'000)}}});
  ASSERT_TRUE(state.find("shortlists"));
  exact.restore(state);
  const Features unseen = features(3000);
  const std::vector<int> nearest = nearest_by_plain_loop(unseen.descriptors.matrix<std::uint8_t>(),
                                                         state["centres"].matrix<std::uint8_t>());
  EXPECT_EQ(elements<int>(exact.process<Words>({{"features", unseen}}).ids), nearest);
  const auto found = elements<int>(quick.process<Words>({{"features", unseen}}).ids);
  EXPECT_GE(std::inner_product(found.begin(), found.end(), nearest.begin(), 0, std::plus(),
                               std::equal_to()),
            0.95 * 3000);

  const Tensor outside = Array<int>(state["shortlists"].shape(), 600).freeze();
  EXPECT_THROW(quick.restore(Value("fovea.prototypes/1", {{"centres", state["centres"]},
                                                          {"cells", state["cells"]},
                                                          {"shortlists", outside}})),
               Error);
}

TEST(KMeansNode, SaysWhenItHasTooFewDescriptorsOrAWrongState) {
  Harness node(plugin("codebooks"), "codebook.kmeans", {{"size", 3}});
  EXPECT_THAT(error_of([&] { node.fit({{{"features", features_of({5, 5, 5, 9})}}}); }),
              HasSubstr("only 2 different examples for 3 clusters"));
  EXPECT_THAT(error_of([&] { node.fit({{{"features", features_of({})}}}); }),
              HasSubstr("only 0 different"));
  EXPECT_THROW(node.restore(Value("codebook.kmeans/1",
                                  {{"centres", features_of({1, 2, 3, 4}).descriptors}})),
               Error);
}

}  // namespace
}  // namespace fovea
