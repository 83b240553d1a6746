// Part models, Haar features and ROC curves.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <opencv2/core.hpp>
#include <utility>
#include <vector>

#include "common/haar.hpp"
#include "common/part_scan.hpp"
#include "common/products.hpp"
#include "common/ranking.hpp"
#include "fovea/opencv.hpp"
#include "support/support.hpp"

namespace fovea {
namespace {

TEST(DistanceTransform, EqualsTryingEveryMove) {
  on_every_simd_target([] {
    Random random(1);
    const Tensor given = random_floats({13, 11 * 2 * maps_at_once}, random);
    const Tensor costs = random_floats({2 * part_moves, 2 * maps_at_once}, random);
    const auto [before, gains] = std::pair(given.matrix<float>(), costs.matrix<float>());
    std::vector<float> values = elements(given);
    const Matrix<float> after{values.data(), before.rows, before.cols};
    distance_transform(after, gains);
    for (Index y = 0; y + 2 * part_reach < before.rows; ++y) {
      for (Index i = 0; i + 2 * part_reach * gains.cols < before.cols; ++i) {
        float best = -INFINITY;
        for (Index move = 0; move < part_moves * part_moves; ++move) {
          const auto [dy, dx] = std::div(move, part_moves);
          best = std::max(best, before(y + dy, i + dx * gains.cols) + gains(dx, i % gains.cols) +
                                    gains(part_moves + dy, i % gains.cols));
        }
        ASSERT_NEAR(after(y, i), best, 1e-5);
      }
    }
  });
}

TEST(MirrorHog, GivesTheCellsOfTheFlippedImage) {
  Random random(2);
  const Tensor pixels = random_floats({40, 64, 1}, random);
  cv::Mat flipped;
  cv::flip(as_mat(pixels), flipped, 1);
  std::vector<float> cells = elements(hog_cells(Image::original(pixels), 8));
  mirror_hog(cells, 8);
  EXPECT_THAT(cells, Pointwise(FloatNear(1e-3),
                               elements(hog_cells(Image::original(as_tensor(flipped)), 8))));
}

// The scan correlates all parts at once and transforms the maps. An example is found part by part.
TEST(PartScan, EachScoreIsThatOfItsExample) {
  Random random(3);
  Maps pyramid;
  for (const Index side : {24, 17, 12, 8})
    pyramid.levels.push_back(
        {random_floats({side - 2, side, hog_channels}, random),
         Frame{24, 22}.resized(static_cast<double>(side), static_cast<double>(side * 22) / 24)});
  std::vector<PartSide> sides;
  std::vector<LinearModel> models;
  for (const WindowShape shape : {WindowShape{2, 7}, WindowShape{5, 4}}) {
    PartLayout layout{shape};
    add_parts(layout, random_floats({layout.length()}, random), 5);
    models.push_back({random_floats({layout.length()}, random), 0.5F});
    for (const bool mirrored : {false, true}) sides.emplace_back(layout, models.back(), mirrored);
  }
  const PartMixture mixture(0, sides);
  const PartScan scan(pyramid, 0.25, 7);
  std::vector<PartScan::Places> places;
  places.reserve(sides.size());
  for (const PartSide& side : sides) places.push_back(scan.roots().places(side.layout.shape));
  const auto scores = scan.scores(mixture, places);
  for (std::size_t s = 0; s < sides.size(); ++s) {
    ASSERT_EQ(places[s].size(), 2);
    std::vector<float> example(sides[s].layout.length());
    for (Index key = 0; key < std::ssize(scores[s]); ++key) {
      scan.copy(sides[s], places[s], key, example.data());
      ASSERT_NEAR(scores[s][key], dot(example, models[s / 2].weights.values<float>()) + 0.5F, 2e-3)
          << s << " " << key;
    }
  }
}

TEST(PartModel, MirroredExamplesAreTurnedOneWay) {
  Random random(4);
  const std::vector<float> example = elements(random_floats({6 * hog_channels}, random));
  std::vector<float> mirrored = example;
  mirror_hog(mirrored, 3);
  std::vector<float> rows;
  for (const auto* row : {&example, &std::as_const(mirrored), &example})
    rows.insert(rows.end(), row->begin(), row->end());
  const Tensor turned = facing_one_way(Tensor::of(rows, {3, 6 * hog_channels}), {2, 3});
  EXPECT_EQ(elements(turned.slice(0, 1)), elements(turned.slice(1, 1)));
}

TEST(Haar, AFeatureWorkedByHand) {
  // In the middle two columns the gradients are 30 and 50 across, and 0 down.
  const std::vector<std::uint8_t> pixels{0, 10, 30, 60, 0, 10, 30, 60, 0, 10, 30, 60};
  HaarIntegrals integrals(3, 4);
  integrals.set({pixels.data(), 3, 4});
  const auto edge = integrals.lookup({{{0, 0, 0, 1, 1}, {0, 0, 1, 1, 1}}});
  EXPECT_FLOAT_EQ(integrals.value(edge, integrals.contrast_lookup({1, 2})),
                  (10.0F - 30) / (40 + 4));
}

TEST(Haar, AScanRejectsWhatEachWindowAloneWould) {
  on_every_simd_target([] {
    Random random(5);
    const WindowShape window{8, 10};
    const Tensor grey = synthetic_image(50, 20, 1, 0).pixels;
    HaarIntegrals whole(20, 50);
    whole.set(grey.matrix<std::uint8_t>());
    std::vector<Stump> stumps;
    std::vector<HaarIntegrals::Lookup> lookups;
    for (int i = 0; i < 11; ++i) {
      stumps.push_back({random_haar_feature(window, random), 0.0123F, -1, 1.5F, -2.2F});
      lookups.push_back(whole.lookup(stumps.back().feature));
    }
    Array<float> scores({11, 39});
    whole.scan(stumps, lookups, whole.contrast_lookup(window), 0, 0, scores.matrix());
    int rejected = 0;
    for (int i = 0; i < 11 * 39; ++i) {
      const cv::Mat patch = as_mat(grey)(cv::Rect(i % 39, i / 39, 12, 10)).clone();
      HaarIntegrals alone(10, 12);
      alone.set({patch.data, 10, 12});
      float total = 0;
      for (const Stump& stump : stumps) {
        total += alone.value(alone.lookup(stump.feature), alone.contrast_lookup(window)) >
                         stump.threshold
                     ? stump.above
                     : stump.below;
        if (total < stump.floor) total = HaarIntegrals::rejected;
      }
      ASSERT_EQ(scores[i], total) << i;
      rejected += total == HaarIntegrals::rejected ? 1 : 0;
    }
    EXPECT_THAT(rejected, AllOf(::testing::Gt(10), ::testing::Lt(11 * 39 - 10)));
  });
}

TEST(Roc, ACaseWorkedByHand) {
  const std::vector<std::pair<float, bool>> scored{{4, true},  {3, false}, {2, true},
                                                   {2, false}, {1, false}, {0, false}};
  EXPECT_DOUBLE_EQ(Roc::of(scored, 2, 4).area(), 6.5 / 8);
  // The tie is a line from (0.25, 0.5) to (0.5, 1).
  EXPECT_DOUBLE_EQ(Roc::of(scored, 2, 4).equal_error().false_alarms, 1.0 / 3);
  // One more of each was skipped, and loses every comparison.
  EXPECT_DOUBLE_EQ(Roc::of(scored, 3, 5).area(), 6.5 / 15);
}

TEST(Boxes, EachClassKeepsItsBest) {
  const std::vector<ScoredBox> kept =
      best_of_each_class({{{}, 0, 9}, {{}, 0, 7}, {{}, 1, -5}, {{}, 0, 8}, {{}, 0, 8}}, 2);
  std::vector<float> scores(kept.size());
  std::transform(kept.begin(), kept.end(), scores.begin(), std::mem_fn(&ScoredBox::score));
  EXPECT_THAT(scores, ElementsAre(9, -5, 8));
}

}  // namespace
}  // namespace fovea
