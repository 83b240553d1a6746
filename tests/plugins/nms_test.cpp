#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "common/suppression.hpp"
#include "support/support.hpp"

namespace fovea {
namespace {

std::vector<Index> plain_nms(const std::vector<Box>& boxes, const std::vector<float>& scores,
                             const std::vector<int>& groups, Overlap measure, float threshold) {
  std::vector<Index> order(boxes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return scores[a] > scores[b]; });
  std::vector<Index> kept;
  for (const Index i : order) {
    const auto suppresses = [&](Index k) {
      return groups[k] == groups[i] &&
             (measure == Overlap::iou ? iou : share_of_smaller)(boxes[k], boxes[i]) > threshold;
    };
    if (std::none_of(kept.begin(), kept.end(), suppresses)) kept.push_back(i);
  }
  return kept;
}

TEST(Nms, GreedyKeepsExactlyTheBoxesOfThePlainLoop) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    // Whole numbers make ties; some boxes are huge, empty or reversed.
    const auto number = [&](Index low, Index high) {
      return static_cast<float>(low + random.below(high - low));
    };
    std::vector<Box> boxes(random.below(400));
    std::vector<float> scores;
    std::vector<int> groups;
    for (Box& box : boxes) {
      const Index longest = random.below(30) == 0 ? 400 : 30;
      box = {number(-100, 100), number(-100, 100)};
      box.x2 = box.x1 + number(-1, longest);
      box.y2 = box.y1 + number(-1, longest);
      scores.push_back(number(-20, 20) * (random.below(2) == 0 ? 1 : -1));
      groups.push_back(static_cast<int>(random.below(1 + seed % 3)));
    }
    const Overlap measure = seed % 2 == 0 ? Overlap::iou : Overlap::share_of_smaller;
    const float threshold = number(0, 5) / 4;
    ASSERT_EQ(greedy_nms(boxes, scores, groups, measure, threshold, 1000),
              plain_nms(boxes, scores, groups, measure, threshold))
        << seed;
  }
}

/// The first two have an IoU of 1/3, and the third lies inside the first.
Boxes three(const std::vector<float>& scores, const std::vector<int>& classes = {0, 0, 0}) {
  const std::vector<Box> boxes{{0, 0, 10, 10}, {5, 0, 15, 10}, {0, 0, 2, 5}};
  return {regions_of(boxes, {20, 20}), Tensor::of(classes), Tensor::of(scores)};
}

std::vector<float> scores_after(const std::string& node, const testing::Settings& settings,
                                const Boxes& boxes) {
  return elements(Harness(plugin("nms"), node, settings).process<Boxes>({{"boxes", boxes}}).scores);
}

TEST(Nms, TheNodeHonoursMeasureAndClasses) {
  EXPECT_THAT(scores_after("nms.greedy", {}, three({-1, -2, -3})), ElementsAre(-1, -3));
  EXPECT_THAT(
      scores_after("nms.greedy", {{"measure", "smaller"}, {"overlap", 0.5}}, three({3, 2, 1})),
      ElementsAre(3, 2));
  EXPECT_THAT(scores_after("nms.greedy", {}, three({3, 2, 1}, {0, 1, 0})), ElementsAre(3, 2, 1));
  EXPECT_THAT(scores_after("nms.greedy", {{"per_class", false}}, three({3, 2, 1}, {0, 1, 0})),
              ElementsAre(3, 1));
  EXPECT_THAT(scores_after("nms.greedy", {}, three({3, 2, 1}).select({})), IsEmpty());
}

TEST(Nms, SoftLowersScoresOfAnySign) {
  EXPECT_THAT(scores_after("nms.soft", {{"decay", "linear"}}, three({0.9F, 0.6F, 0.5F})),
              Pointwise(FloatNear(1e-6), {0.9, 0.5, 0.4}));
  EXPECT_THAT(scores_after("nms.soft", {}, three({1, 1, 0.1F})),
              Pointwise(FloatNear(1e-6), {1.0, std::exp(-2.0 / 9), 0.1 * std::exp(-0.02)}));
  EXPECT_THAT(scores_after("nms.soft", {{"decay", "linear"}}, three({-1, -2, -5})),
              Pointwise(FloatNear(1e-5), {-1, -3, -5}));
}

TEST(Nms, VotingTakesTheWeightedMean) {
  const Boxes all = three({0, -std::log(4.0F), 0});
  const Boxes moved =
      Harness(plugin("nms"), "nms.vote", {{"overlap", 0.3}, {"sharpness", 1}})
          .process<Boxes>({{"boxes", all.select(std::array<Index, 1>{0})}, {"voters", all}});
  EXPECT_THAT(elements(moved.regions.corners), Pointwise(FloatNear(1e-5), {1, 0, 11, 10}));
}

}  // namespace
}  // namespace fovea
