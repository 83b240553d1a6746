#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <opencv2/features2d.hpp>
#include <opencv2/imgproc.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/vectors.hpp"
#include "support/support.hpp"
#include "support/vlfeat.hpp"

namespace fovea {
namespace {

using ::testing::Gt;

Image image_of(const cv::Mat& pixels) {
  return Image::original(as_tensor(pixels));
}

/// White from 40 to 90 in both axes.
Image square() {
  cv::Mat pixels = cv::Mat::zeros(128, 128, CV_8U);
  pixels(cv::Rect(40, 40, 50, 50)) = 255;
  cv::GaussianBlur(pixels, pixels, {3, 3}, 0);
  return image_of(pixels);
}

Keypoints detected(const std::string& name, const Image& image,
                   const testing::Settings& settings = {}) {
  return Harness(plugin("detectors"), "detector." + name, settings)
      .process<Keypoints>({{"image", image}});
}

Tensor described(const std::string& name, const Image& image, const Keypoints& keypoints,
                 const testing::Settings& settings = {}) {
  return Harness(plugin("descriptors"), "descriptor." + name, settings)
      .process<Features>({{"image", image}, {"keypoints", keypoints}})
      .descriptors;
}

std::vector<float> global(const std::string& name, const Image& image,
                          const testing::Settings& settings = {}) {
  return elements(Harness(plugin("descriptors"), "descriptor." + name, settings)
                      .process<Vectors>({{"image", image}})
                      .rows);
}

Keypoints one_point(const Image& image, float x, float y, float size, float angle = 0) {
  return {Tensor::of<float>({x, y, size, angle}, {1, 4}), image.frame};
}

TEST(Detectors, TheGridIsCentredAndFits) {
  EXPECT_THAT(elements(detected("grid", synthetic_image(28, 16, 1, 0)).places),
              ElementsAre(10, 8, 16, 0, 18, 8, 16, 0));
}

TEST(Detectors, FindTheCornersAndEdgesOfASquare) {
  for (const std::string name : {"harris", "fast", "orb", "edges"}) {
    const Tensor found = detected(name, square()).places;
    EXPECT_GE(found.rows(), name == "edges" ? 40 : 4) << name;
    for (Index i = 0; i < found.rows(); ++i) {
      const auto off = [&](int axis) {
        return std::abs(std::abs(found.matrix<float>()(i, axis) - 65) - 25);
      };
      EXPECT_LT(name == "edges" ? std::min(off(0), off(1)) : std::max(off(0), off(1)),
                name == "orb" ? 7 : 3)
          << name;
    }
    EXPECT_EQ(detected(name, image_of(cv::Mat::zeros(99, 99, CV_8U))).places.rows(), 0);
  }
}

TEST(LocalDescriptors, SiftAtBlobsIsOpenCvsOwn) {
  const Image image = synthetic_image(200, 160, 1, 1);
  const Keypoints blobs = detected("dog", image);
  const Tensor ours = described("sift", image, blobs);
  std::vector<cv::KeyPoint> points;
  cv::Mat theirs;
  cv::SIFT::create()->detectAndCompute(as_mat(image.pixels), cv::noArray(), points, theirs);
  ASSERT_THAT(ours.rows(), AllOf(Gt(10), theirs.rows));
  for (Index i = 0; i < ours.rows(); ++i) {
    double best = 0;
    for (int j = 0; j < theirs.rows; ++j)
      best = std::max(
          best, vlfeat::cosine(&ours.matrix<std::uint8_t>()(i, 0), theirs.ptr<float>(j), 128));
    EXPECT_GT(best, 0.999);
  }
}

TEST(LocalDescriptors, FollowATurnedImage) {
  const Image upright = synthetic_image(129, 129, 3, 2);
  cv::Mat pixels;
  cv::rotate(as_mat(upright.pixels), pixels, cv::ROTATE_90_CLOCKWISE);
  const Image turned = image_of(pixels);
  for (const std::string name : {"sift", "orb", "patches", "colour", "oriented_edges"}) {
    const auto at = [&](const Image& image, float angle) {
      const Keypoints point = one_point(image, 64.5, 64.5, 31, angle);
      return elements(as_floats(
          Features{described(name, image, point), point.places, point.frame, name == "orb"}
              .magnitudes()));
    };
    const std::vector<float> before = at(upright, 0);
    const auto likeness = [&](float angle) {
      return vlfeat::cosine(before.data(), at(turned, angle).data(), std::ssize(before));
    };
    EXPECT_GT(likeness(std::numbers::pi_v<float> / 2), 0.98) << name;
    EXPECT_LT(likeness(0), likeness(std::numbers::pi_v<float> / 2) - 1e-3) << name;
  }
}

TEST(LocalDescriptors, APatchIsThePixelsAlsoForKeypointsOfAnotherFrame) {
  const Image image = image_of(cv::Mat_<float>({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}));
  const Keypoints enlarged{Tensor::of<float>({20, 10, 20, 0}, {1, 4}), image.frame.resized(30, 30)};
  for (const Keypoints& point : {one_point(image, 2, 1, 2), enlarged}) {
    EXPECT_THAT(elements(described("patches", image, point, {{"side", 2}, {"normalise", 0}})),
                Pointwise(FloatNear(1e-5), {2, 3, 5, 6}));
  }
}

TEST(LocalDescriptors, AnEdgeFillsTheChannelOfItsDirection) {
  const std::vector<float> top =
      elements(described("oriented_edges", square(), one_point(square(), 65, 40, 2)));
  for (int k = 0; k < 16; ++k) EXPECT_EQ(top[k] > 0.1, k % 8 == 2);
}

TEST(LocalDescriptors, RootsAndPlacesByHand) {
  const Features given{Tensor::of<std::uint8_t>({9, 16, 0, 0}, {2, 2}),
                       Tensor::of<float>({0, 5, 1, 0, 6, 20, 1, 0}, {2, 4}),
                       {8, 20}};
  const auto through = [&](const char* name) {
    return elements(
        Harness(plugin("descriptors"), name).process<Features>({{"features", given}}).descriptors);
  };
  EXPECT_THAT(through("descriptor.root"), Pointwise(FloatNear(1e-6), {0.6, 0.8, 0.0, 0.0}));
  EXPECT_THAT(through("descriptor.with_place"), ElementsAre(9, 16, -0.5, -0.25, 0, 0, 0.25, 0.5));
}

TEST(LocalDescriptors, SegmentsOfASquare) {
  const auto found = Harness(plugin("descriptors"), "descriptor.segments", {{"min_pixels", 1000}})
                         .process<Features>({{"image", square()}});
  ASSERT_EQ(found.descriptors.rows(), 2);
  EXPECT_LT(found.descriptors.matrix<float>()(0, 0), 0.1);
  EXPECT_GT(found.descriptors.matrix<float>()(1, 0), 0.7);
  EXPECT_THAT(elements(found.places.slice(1, 1)), Pointwise(FloatNear(6), {65, 65, 50, 0}));
}

TEST(GlobalDescriptors, PixelsColoursAndPatternsByHand) {
  const Image two = image_of(cv::Mat_<cv::Vec3b>({1, 2}, {{255, 0, 0}, {0, 0, 255}}));
  EXPECT_THAT(global("pixels", two, {{"colour", 1}}), ElementsAre(1, 0, 0, 0, 0, 1));
  EXPECT_THAT(global("pixels", two, {{"centre", 1}}),
              Pointwise(FloatNear(1e-5), {-0.0925, 0.0925}));
  EXPECT_THAT(global("colour_histogram", two, {{"bins", 2}}),
              ElementsAre(0, 0.5, 0, 0, 0.5, 0, 0, 0));

  // The first inner pixel is a peak. Around the second, two separate neighbours are brighter.
  const Image spots =
      image_of(cv::Mat_<std::uint8_t>({3, 4}, {0, 0, 0, 0, 0, 9, 5, 7, 0, 0, 0, 0}));
  const std::vector<float> patterns = global("lbp", spots, {{"radii", 1}, {"grid", 1}});
  EXPECT_THAT((std::array{patterns.at(0), patterns.at(58)}), Each(0.5));
}

TEST(GlobalDescriptors, GistPeaksAtTheScaleDirectionAndPlaceOfAWave) {
  for (const auto& [scale, orientation] : {std::pair{0, 0}, std::pair{1, 2}, std::pair{2, 4}}) {
    const double frequency = 2 * std::numbers::pi * 0.3 / std::pow(1.85, scale);
    const double angle = std::numbers::pi * orientation / 8;
    cv::Mat_<float> pixels(128, 128, 0.5F);
    for (int y = 0; y < 64; ++y) {
      for (int x = 64; x < 128; ++x)
        pixels(y, x) += static_cast<float>(
            0.1 * std::sin(frequency * (x * std::cos(angle) + y * std::sin(angle))));
    }
    const std::vector<float> gist = global("gist", image_of(pixels), {{"grid", 2}});
    EXPECT_EQ(std::max_element(gist.begin(), gist.end()) - gist.begin(),
              (scale * 8 + orientation) * 4 + 1);
  }
}

TEST(ImageNodes, CropsKnowWhereTheyLieAndOnlyExtraViewsAreRandom) {
  const Image image = synthetic_image(100, 60, 1, 0);
  const auto part =
      Harness(plugin("images"), "image.crop", {{"square", 1}, {"height", 0.5}, {"x", 1}})
          .process<Image>({{"image", image}});
  EXPECT_EQ(part.frame, (Frame{30, 30, {1, 0, 70, 0, 1, 15}}));
  Harness random(plugin("images"), "image.random_crop", {{"min_share", 0.5}});
  EXPECT_EQ(Image::from(random.run({{"image", image}}, 1, 0)[0]).frame, image.frame);
  std::set<Index> widths;
  for (int seed = 0; seed < 20; ++seed) {
    const Image view = Image::from(random.run({{"image", image}}, seed, 1)[0]);
    const Point corner = view.frame.to_original({});
    EXPECT_EQ(cv::norm(as_mat(view.pixels),
                       as_mat(image.pixels)(
                           cv::Rect2d(corner.x, corner.y, view.frame.width, view.frame.height))),
              0);
    widths.insert(view.width());
  }
  EXPECT_GT(widths.size(), 5);
  EXPECT_GE(*widths.begin(), 50);
}

TEST(ImageNodes, EqualiseAndBlurByHand) {
  const Image dull = image_of(cv::Mat_<std::uint8_t>({1, 4}, {100, 101, 102, 103}));
  EXPECT_THAT(
      elements<std::uint8_t>(
          Harness(plugin("images"), "image.equalise").process<Image>({{"image", dull}}).pixels),
      ElementsAre(0, 85, 170, 255));
  cv::Mat_<float> point(21, 21, 0.0F);
  point(10, 10) = 1;
  const auto blurred = Harness(plugin("images"), "image.blur", {{"deviation", 2}})
                           .process<Image>({{"image", image_of(point)}});
  EXPECT_NEAR(blurred.pixels.matrix<float>()(10, 10), 1 / (8 * std::numbers::pi), 1e-4);
}

}  // namespace
}  // namespace fovea
