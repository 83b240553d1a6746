#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <opencv2/imgproc.hpp>
#include <tuple>
#include <utility>
#include <vector>

#include "common/segmentation.hpp"
#include "common/selective_search.hpp"
#include "common/window_scan.hpp"
#include "fovea/opencv.hpp"
#include "support/support.hpp"

namespace fovea {
namespace {

Boxes boxes_in(const Frame& frame, const std::vector<Box>& boxes,
               const std::vector<int>& classes = {}) {
  return {regions_of(boxes, frame), classes.empty() ? Tensor() : Tensor::of(classes)};
}

TEST(WindowScan, ScoresAreDotProductsWithTheCopiedWindows) {
  on_every_simd_target([] {
    Random random(0);
    for (const Index channels : {3, 31}) {
      const Frame frame{13, 9};
      const WindowScan scan({{{random_floats({9, 13, channels}, random), frame},
                              {random_floats({3, 4, channels}, random), frame.resized(4, 3)}}},
                            0.25, 5);
      const Tensor filter = random_floats({4, 5, channels}, random);
      const auto places = scan.places({4, 5});
      const std::vector<float> scores = scan.scores(places, CellGrid(filter, 0), 2);
      ASSERT_EQ(scores.size(), 8 * 11 + 2 * 2);
      std::vector<float> window(filter.size());
      for (Index key = 0; key < std::ssize(scores); ++key) {
        scan.copy(places, key, window.data());
        ASSERT_NEAR(scores[key], 2 + cv::Mat(window).dot(cv::Mat(elements(filter))), 1e-4);
      }
      EXPECT_FLOAT_EQ(places[1].box(1, 1).x2, 5 * 13.0F / 4);
    }
  });
}

TEST(WindowScan, ShapesFollowTheBoxes) {
  std::vector<Point> sizes(40, {12.5, 5});
  const auto one = choose_shapes(sizes, {3, 100});
  ASSERT_EQ(one.size(), 1);
  EXPECT_THAT((std::array{one[0].rows, one[0].cols}), ElementsAre(4, 10));
  sizes.resize(80, {50, 200});
  const auto two = choose_shapes(sizes, {3, 100});
  ASSERT_EQ(two.size(), 2);
  EXPECT_THAT((std::array{two[0].rows, two[0].cols}), ElementsAre(20, 5));
}

/// The paper's algorithm, with no shortcuts. Returns a representative for each pixel.
std::vector<int> plain_segmentation(Matrix<const float> image, float k, int min_size) {
  std::vector<std::tuple<float, int, int>> edges;
  for (int p = 0; p < image.rows * image.cols; ++p) {
    for (const auto& [dx, dy] : {std::pair{1, 0}, {0, 1}, {1, 1}, {-1, 1}}) {
      const Index x = p % image.cols + dx;
      const Index y = p / image.cols + dy;
      if (x >= 0 && x < image.cols && y < image.rows)
        edges.emplace_back(std::abs(image.data[p] - image(y, x)), p, y * image.cols + x);
    }
  }
  std::stable_sort(edges.begin(), edges.end(),
                   [](const auto& a, const auto& b) { return std::get<0>(a) < std::get<0>(b); });
  std::vector<int> owner(image.rows * image.cols);
  for (int p = 0; p < std::ssize(owner); ++p) owner[p] = p;
  std::vector<float> inner(owner.size());
  const auto size = [&](int id) {
    return static_cast<float>(std::count(owner.begin(), owner.end(), id));
  };
  for (const bool mending : {false, true}) {
    for (const auto& [weight, p, q] : edges) {
      const int a = owner[p];
      const int b = owner[q];
      const bool joins = mending
                             ? std::min(size(a), size(b)) < min_size
                             : weight <= std::min(inner[a] + k / size(a), inner[b] + k / size(b));
      if (a == b || !joins) continue;
      std::replace(owner.begin(), owner.end(), std::max(a, b), std::min(a, b));
      inner[std::min(a, b)] = weight;
    }
  }
  return owner;
}

TEST(Segmentation, EqualsThePlainAlgorithm) {
  for (int seed = 0; seed < 10; ++seed) {
    Random random(seed);
    cv::Mat1f pixels;
    as_mat(random_bytes({1 + random.below(20), 1 + random.below(20)}, random))
        .convertTo(pixels, CV_32F);
    const Matrix<const float> image{pixels[0], pixels.rows, pixels.cols};
    const std::vector<int> labels = Segmenter({&image, 1}).segment(100, seed).labels;
    const std::vector<int> expected = plain_segmentation(image, 100, seed);
    for (std::size_t p = 0; p < labels.size(); ++p)
      ASSERT_EQ(std::find(labels.begin(), labels.end(), labels[p]) - labels.begin(), expected[p])
          << seed;
  }
}

TEST(SelectiveSearch, FindsPartsAndTheirWholeInEveryMode) {
  cv::Mat3b pixels(120, 160, cv::Vec3b(90, 160, 90));
  pixels(cv::Rect(30, 20, 40, 30)) = cv::Vec3b(40, 40, 220);
  pixels(cv::Rect(30, 50, 40, 40)) = cv::Vec3b(40, 40, 140);
  std::size_t before = 0;
  for (const SearchMode mode : {SearchMode::single, SearchMode::fast, SearchMode::quality}) {
    const std::vector<Box> found = selective_search(Image::original(as_tensor(pixels)), {mode});
    for (const Box& object : {Box{30, 20, 70, 50}, Box{30, 20, 70, 90}, Box{0, 0, 160, 120}}) {
      EXPECT_TRUE(std::any_of(found.begin(), found.end(),
                              [&](const Box& box) { return iou(box, object) > 0.8; }));
    }
    EXPECT_GE(found.size(), std::exchange(before, found.size()));
  }
  EXPECT_THAT(selective_search(synthetic_image(1, 1, 3, 0), {}), IsEmpty());
}

TEST(Regions, TheGridIsCentred) {
  Harness node(plugin("proposals"), "proposals.grid",
               {{"sizes", {4, 99}}, {"aspects", 4}, {"stride", 1}});
  EXPECT_THAT(
      elements(node.process<Boxes>({{"image", synthetic_image(10, 5, 1, 0)}}).regions.corners),
      ElementsAre(1, 0.5, 9, 2.5, 1, 2.5, 9, 4.5));
}

TEST(Regions, LabelsAndSamplesFollowOverlapAcrossFrames) {
  const Frame original{100, 100};
  const Boxes truth = boxes_in(original, {{-50, 0, 20, 20}}, {1});  // clipped to 20 x 20
  const Boxes proposals =
      boxes_in(original.resized(50, 50).mirrored(),
               {{40, 0, 50, 9}, {40, 0, 50, 4}, {0, 0, 10, 10}, {9, 9, 20, 20}});
  const Labels labels = Harness(plugin("boxes"), "boxes.label")
                            .process<Labels>({{"boxes", proposals}, {"truth", truth}});
  EXPECT_THAT(elements<int>(labels.classes), ElementsAre(1, -1, -1, -1));
  EXPECT_THAT(elements<std::uint8_t>(labels.ignored), ElementsAre(0, 1, 0, 0));
  const Boxes sample = Harness(plugin("boxes"), "boxes.sample", {{"negatives", 1}})
                           .process<Boxes>({{"boxes", proposals}, {"truth", truth}});
  ASSERT_EQ(sample.size(), 3);
  EXPECT_THAT(elements(sample.regions.corners.slice(0, 2)),
              ElementsAre(40, 0, 50, 10, 40, 0, 50, 9));
}

TEST(Regions, CellsAndWordsArePooledForEachBox) {
  const Frame frame{4, 2};
  const Boxes boxes = boxes_in(frame, {{0, 0, 2, 2}, {3, 1, 4, 2}});
  const Maps maps{{{Tensor::of<float>({1, 2, 3, 4, 5, 8, 7, 6}, {2, 4, 1}), frame}}};
  const auto pooled = [&](const char* by) {
    return elements(Harness(plugin("boxes"), "boxes.pool", {{"grid", 1}, {"by", by}})
                        .process<Vectors>({{"cells", maps}, {"boxes", boxes}})
                        .rows);
  };
  EXPECT_THAT(pooled("mean"), ElementsAre(4, 6));
  EXPECT_THAT(pooled("max"), ElementsAre(8, 6));
  const Words words{Tensor::of<int>({0, 1, 1}),
                    Tensor::of<float>({1, 1.5, 0, 0, 1, 0.5, 0, 0, 2, 1, 0, 0}, {3, 4}), frame, 2};
  Harness pyramid(plugin("encoders"), "encoder.spatial_pyramid", {{"grids", 1}});
  EXPECT_THAT(elements(pyramid.process<Vectors>({{"words", words}, {"boxes", boxes}}).rows),
              ElementsAre(0.5, 0.5, 0, 0));
}

TEST(Regions, RegressionUndoesAShiftThatTheVectorsReveal) {
  const Frame frame{200, 200};
  const auto example = [&](float shift) -> testing::Inputs {
    const Vectors vectors{Tensor::of<float>({shift, 1}, {1, 2}),
                          regions_of(std::array{Box{50 + shift, 50, 150 + shift, 150}}, frame)};
    const Boxes found =
        Harness(plugin("boxes"), "boxes.from_scores")
            .process<Boxes>({{"scores", Scores{Tensor::of<float>({1}, {1, 1}), vectors.regions}}});
    return {{"boxes", found},
            {"vectors", vectors},
            {"truth", boxes_in(frame, {{50, 50, 150, 150}}, {0})}};
  };
  Harness node(plugin("boxes"), "boxes.regress", {{"penalty", 1e-3}});
  node.set_classes({"thing"});
  node.fit({example(-10), example(5), example(20)});
  EXPECT_THAT(elements(node.process<Boxes>(example(12)).regions.corners),
              Pointwise(FloatNear(0.05), {50, 50, 150, 150}));
}

TEST(Regions, MiningFindsTheMarginThatAllNegativesGive) {
  Random random(0);
  std::vector<testing::Inputs> items;
  for (int item = 0; item < 10; ++item) {
    std::vector<float> values{3, item == 7 ? 1.0F : -5.0F};  // one hard negative among 5,000
    while (values.size() < 500) values.push_back(static_cast<float>(-5 - random.uniform()));
    std::vector<int> classes(500, -1);
    classes[0] = 0;
    const Labels labels{Tensor::of(classes, {500, 1}), Array<float>({500}, 1).freeze(),
                        Array<std::uint8_t>({500}, 0).freeze()};
    items.push_back({{"vectors", Vectors{Tensor::of(values, {500, 1})}}, {"labels", labels}});
  }
  const auto scores_after = [&](int rounds) {
    Harness node(plugin("classifiers"), "classifier.mined_svm",
                 {{"c", 100}, {"rounds", rounds}, {"negatives_per_image", 3}});
    node.set_classes({"thing"});
    node.fit(items);
    return elements(
        node.process<Scores>({{"vectors", Vectors{Tensor::of<float>({1, 3}, {2, 1})}}}).rows);
  };
  EXPECT_GT(scores_after(0)[0], 0);
  EXPECT_THAT(scores_after(3), Pointwise(FloatNear(0.15), {-1, 1}));
}

TEST(Regions, TheLearntThresholdMaximisesF1) {
  const Frame frame{100, 100};
  Boxes found = boxes_in(frame, {{0, 0, 9, 9}, {50, 50, 60, 60}, {20, 0, 29, 9}, {70, 70, 80, 80}},
                         {0, 0, 0, 0});
  found.scores = Tensor::of<float>({4, 3, 2, 1});
  Harness node(plugin("boxes"), "boxes.learn_threshold");
  node.set_classes({"thing"});
  EXPECT_EQ(
      node.fit({{{"boxes", found},
                 {"truth", boxes_in(frame, {{0, 0, 9, 9}, {20, 0, 29, 9}}, {0, 0})}}})["thresholds"]
          .value<double>(),
      1.5);
  EXPECT_THAT(elements<std::uint8_t>(node.process<Boxes>({{"boxes", found}}).flags),
              ElementsAre(0, 0, 0, Boxes::below_threshold));
}

}  // namespace
}  // namespace fovea
