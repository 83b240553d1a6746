#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "common/kmeans.hpp"
#include "common/mixture.hpp"
#include "common/products.hpp"
#include "common/residuals.hpp"
#include "common/vectors.hpp"
#include "fovea/eigen.hpp"
#include "support/support.hpp"
#include "support/vlfeat.hpp"

namespace fovea {
namespace {

/// Points around three centres, with deviations of 0.1, 0.2 and 0.3 and in shares of 1 : 2 : 3.
Tensor blobs(Index count, Index length) {
  Random random(0);
  Array<float> points({count, length});
  for (Index i = 0; i < count * length; ++i) {
    const int blob = std::array{0, 1, 1, 2, 2, 2}[i / length % 6];
    points[i] = static_cast<float>(100 + blob + 0.1 * (blob + 1) * random.normal());
  }
  return std::move(points).freeze();
}

Features features_of(const Tensor& points, bool binary = false) {
  return {points, Array<float>({points.rows(), 4}, 0).freeze(), {1, 1}, binary};
}

TEST(Mixture, RecoversTheGaussiansThatMadeThePoints) {
  const FittedMixture fit = fit_mixture(blobs(6000, 4), {3, 200, 1e-6, 1});
  EXPECT_TRUE(fit.converged);
  std::set<long> found;
  for (Index c = 0; c < 3; ++c) {
    const long blob = std::lround(fit.gaussians.means.matrix<float>()(c, 0) - 100);
    found.insert(blob);
    EXPECT_THAT(elements(fit.gaussians.means.slice(c, 1)), Each(FloatNear(100 + blob, 0.02)));
    EXPECT_NEAR(std::sqrt(fit.gaussians.variances.matrix<float>()(c, 0)), 0.1 * (blob + 1), 0.01);
    EXPECT_NEAR(fit.gaussians.priors.values<float>()[c], (blob + 1) / 6.0, 0.01);
  }
  EXPECT_EQ(found.size(), 3);
}

TEST(Fisher, MatchesVlfeatOnEveryTarget) {
  on_every_simd_target([] {
    Random random(0);
    const Tensor points = random_floats({400, 21}, random);
    const Gaussians mixture =
        fit_mixture(random_floats({3000, 21}, random), {19, 5, 0, 0}).gaussians;
    const Shares shares = Mixture(mixture).shares(points.matrix<float>());
    const Posteriors posteriors{features_of(points), mixture, Tensor::of(shares.rows),
                                Tensor::of(shares.components), Tensor::of(shares.values)};
    EXPECT_THAT(fisher_vector(posteriors, false),
                Pointwise(FloatNear(2e-4), vlfeat::fisher(points, mixture, 0)));
    const std::vector<float> ours = fisher_vector(posteriors, true);
    EXPECT_GT(dot(ours, vlfeat::fisher(points, mixture, VL_FISHER_FLAG_IMPROVED)), 0.9999);
  });
}

TEST(Vlad, MatchesVlfeat) {
  Random random(0);
  const Tensor points = random_floats({300, 21}, random);
  const Tensor centres = random_floats({7, 21}, random);
  const std::vector<int> ids = nearest_centres(points, centres);
  const Assigned assigned{features_of(points), centres, Tensor::of(ids)};
  EXPECT_THAT(vlad(assigned, 1, false),
              Pointwise(FloatNear(1e-5), vlfeat::vlad(points, centres, ids, 0)));
  EXPECT_THAT(vlad(assigned, 0.5, true),
              Pointwise(FloatNear(1e-4), vlfeat::vlad(points, centres, ids,
                                                      VL_VLAD_FLAG_SQUARE_ROOT |
                                                          VL_VLAD_FLAG_NORMALIZE_COMPONENTS)));
}

TEST(Codebooks, CompareBinaryDescriptorsByTheirBits) {
  const auto bytes = [](const std::vector<std::uint8_t>& values) {
    return features_of(Tensor::of(values, {std::ssize(values), 1}), true);
  };
  for (const char* name : {"codebook.kmeans", "codebook.agglomerative"}) {
    Harness node(plugin("codebooks"), name, {{"size", 2}});
    node.fit({{{"features", bytes({0x7f, 0x7f, 0x7f, 0x80, 0x80, 0x80})}}});
    // As magnitudes 0xff would be nearer to 0x80, and 0 to 0x7f.
    const auto ids =
        elements<int>(node.process<Words>({{"features", bytes({0x7f, 0xff, 0x80, 0})}}).ids);
    EXPECT_THAT(ids, ElementsAre(ids[0], ids[0], 1 - ids[0], 1 - ids[0]));
  }
}

Words one_word_at(float x, float y) {
  return {Tensor::of<int>({0}), Tensor::of<float>({x, y, 0, 0}, {1, 4}), {8, 8}, 1};
}

TEST(SpatialPyramid, LazebniksWeightsGiveThePyramidMatchKernel) {
  Harness node(plugin("encoders"), "encoder.spatial_pyramid",
               {{"grids", {1, 2, 4}}, {"weights", "lazebnik"}});
  const auto match = [&](float x) {
    const auto a = elements(node.process<Vectors>({{"words", one_word_at(1, 1)}}).rows);
    const auto b = elements(node.process<Vectors>({{"words", one_word_at(x, 1)}}).rows);
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                              [](float p, float q) { return std::min(p, q); });
  };
  EXPECT_THAT((std::array{match(1), match(3), match(7)}), ElementsAre(1, 0.5, 0.25));
}

TEST(SpatialPyramid, OverlappingWindowsShareAWord) {
  Harness node(plugin("encoders"), "encoder.spatial_pyramid", {{"grids", 2}, {"overlap", 1}});
  EXPECT_THAT(elements(node.process<Vectors>({{"words", one_word_at(3, 7)}}).rows),
              ElementsAre(0, 0, 0, 0, 0, 0, 0.5, 0.5, 0));
}

TEST(Histogram, CountsOrSharesOfTheChannelsAboveAThreshold) {
  const auto words =
      Harness(plugin("codebooks"), "codebook.channels", {{"threshold", 1}})
          .process<Words>(
              {{"features", features_of(Tensor::of<float>({2, 1, 0, 3, 0, 5, 9, 0, 0}, {3, 3}))}});
  EXPECT_THAT(elements(Harness(plugin("encoders"), "encoder.histogram", {{"counts", 1}})
                           .process<Vectors>({{"words", words}})
                           .rows),
              ElementsAre(3, 0, 1));
  EXPECT_THAT(elements(Harness(plugin("encoders"), "encoder.histogram")
                           .process<Vectors>({{"words", words}})
                           .rows),
              ElementsAre(0.75, 0, 0.25));
}

TEST(PackedRows, GiveProductsAndDistancesOfFewRowsAndOfMany) {
  on_every_simd_target([] {
    Random random(0);
    for (const Index count : {1, 2, 4, 5, 50}) {
      const Tensor rows = random_floats({count, 77}, random);
      const Tensor square = random_floats({77, 77}, random);
      const PackedRows packed(rows.matrix<float>());
      for (const Strided a :
           {Strided(square.matrix<float>()), transposed(square.matrix<float>())}) {
        Array<float> products({77, count});
        Array<float> distances({77, count});
        packed.products(a, products.matrix());
        packed.squared_distances(a, distances.matrix());
        for (Index i = 0; i < 77 * count; ++i) {
          for (Index k = 0; k < 77; ++k) {
            const float left = *a.at(i / count, k);
            const float right = rows.matrix<float>()(i % count, k);
            products[i] -= left * right;
            distances[i] -= (left - right) * (left - right);
          }
        }
        EXPECT_THAT(elements(std::move(products).freeze()), Each(FloatNear(0, 1e-4)));
        EXPECT_THAT(elements(std::move(distances).freeze()), Each(FloatNear(0, 1e-4)));
      }
    }
  });
}

TEST(PackedRows, EqualPlainLoopsInEveryLayout) {
  on_every_simd_target([] {
    Random random(0);
    for (const Index depth : {1, 5, 64, 1030}) {
      const Tensor a = random_floats({depth, 1 + random.below(140)}, random);
      const Tensor b = random_floats({1 + random.below(70), depth}, random);
      const RowMajor<float> expected = as_eigen(a.matrix<float>())
                                           .transpose()
                                           .lazyProduct(as_eigen(b.matrix<float>()).transpose());
      Array<float> out({a.cols(), b.rows()});
      PackedRows(b.matrix<float>()).products(transposed(a.matrix<float>()), out.matrix());
      EXPECT_LT((as_eigen(out.matrix()) - expected).cwiseAbs().maxCoeff(), 1e-3);
      Array<float> turned({b.rows(), a.cols()}, 1);
      PackedRows(transposed(a.matrix<float>())).add_products(b.matrix<float>(), turned.matrix());
      EXPECT_NEAR((as_eigen(turned.matrix()) - expected.transpose()).cwiseAbs().maxCoeff(), 1,
                  1e-3);
    }
  });
}

}  // namespace
}  // namespace fovea
