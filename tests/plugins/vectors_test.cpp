#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "support/support.hpp"
#include "support/vlfeat.hpp"

namespace fovea {
namespace {

TEST(SpatialPyramid, CountsWordsCellByCell) {
  Harness node(plugin("encoders"), "encoder.spatial_pyramid", {{"grids", {1, 2}}});
  const Tensor places =
      Tensor::of<float>({1, 1, 0, 0, 9, 1, 0, 0, 9, 2, 0, 0, 10, 20, 0, 0}, {4, 4});
  const Words words{Tensor::of<int>({0, 1, 1, 0}), places, {10, 20}, 2};
  EXPECT_THAT(elements(node.process<Vectors>({{"words", words}}).rows),
              ElementsAre(0.25, 0.25, 0.125, 0, 0, 0.25, 0, 0, 0.125, 0));
  const Words none{words.ids.slice(0, 0), places.slice(0, 0), {10, 20}, 2};
  EXPECT_EQ(elements(node.process<Vectors>({{"words", none}}).rows), std::vector<float>(10));
  EXPECT_THROW(node.run({{"words", Words{words.ids, places, {10, 20}, 1}}}), Error);
}

TEST(KernelMap, MatchesVlfeat) {
  std::vector<float> values{0, -0.25F, 1, 100};
  for (int i = 0; i < 200; ++i) values.push_back(std::exp(-0.06F * i));
  for (const auto& [name, kernel] : {std::pair{"chi2", VlHomogeneousKernelChi2},
                                     std::pair{"intersection", VlHomogeneousKernelIntersection},
                                     std::pair{"jensen_shannon", VlHomogeneousKernelJS}}) {
    for (const auto& [order, gamma] : {std::pair{1, 0.5}, std::pair{1, 1.0}, std::pair{3, 1.0}}) {
      Harness node(plugin("vectors"), "vector.kernel_map",
                   {{"kernel", name}, {"order", order}, {"gamma", gamma}});
      const auto ours =
          elements(node.process<Vectors>({{"vectors", Vectors::single(values)}}).rows);
      const auto theirs = vlfeat::KernelMap(kernel, order, gamma).apply(values);
      ASSERT_EQ(ours.size(), theirs.size());
      for (std::size_t i = 0; i < ours.size(); ++i) {
        ASSERT_NEAR(ours[i], theirs[i],
                    0.005 * std::pow(std::abs(values[i / (2 * order + 1)]), gamma / 2))
            << name << order << " " << i;
      }
    }
  }
}

TEST(Concatenate, JoinsEachRow) {
  Harness node(plugin("vectors"), "vector.concatenate");
  const Vectors narrow{Tensor::of<float>({1, 2}, {2, 1})};
  const Vectors wide{Tensor::of<float>({3, 4, 5, 6}, {2, 2})};
  EXPECT_THAT(
      elements(node.process<Vectors>({{"vectors", narrow}, {"vectors", wide}, {"vectors", narrow}})
                   .rows),
      ElementsAre(1, 3, 4, 1, 2, 5, 6, 2));
  EXPECT_THAT(error_of([&] { node.run({{"vectors", narrow}, {"vectors", Vectors::single({1})}}); }),
              HasSubstr("2 and 1 rows"));
}

}  // namespace
}  // namespace fovea
