#include <algorithm>
#include <cstdint>
#include <string>

#include "common/pixels.hpp"
#include "support/support.hpp"

namespace fovea {
namespace {

Image run(const std::string& name, const testing::Settings& settings, const Image& image) {
  return Harness(plugin("images"), name, settings).process<Image>({{"image", image}});
}

TEST(Resize, KeepsTheAspectRatioUnlessBothSidesAreGiven) {
  const Image image = synthetic_image(200, 100, 3, 0);
  const auto size = [&](const testing::Settings& settings) {
    return run("image.resize", settings, image).pixels.shape().text();
  };
  EXPECT_EQ(size({{"max_height", 480}}), "100 x 200 x 3");
  EXPECT_EQ(size({{"max_height", 50}, {"max_width", 150}}), "50 x 100 x 3");
  EXPECT_EQ(size({{"max_pixels", 200}}), "10 x 20 x 3");
  EXPECT_EQ(size({{"max_width", 1}}), "1 x 1 x 3");
  EXPECT_EQ(size({{"height", 300}}), "300 x 600 x 3");
  EXPECT_EQ(size({{"width", 7}, {"height", 300}}), "300 x 7 x 3");
}

TEST(Resize, AveragesAreasAndKeepsTheWayBack) {
  const Image small =
      run("image.resize", {{"width", 2}},
          Image::original(Tensor::of<std::uint8_t>({0, 4, 10, 10, 8, 4, 30, 30}, {2, 4, 1})));
  EXPECT_THAT(elements<std::uint8_t>(small.pixels), ElementsAre(4, 20));
  EXPECT_EQ(small.frame.to_original({2, 1}).x, 4);
}

TEST(Resize, AveragesTheSideThatShrinksWhileTheOtherGrows) {
  const Image line =
      Image::original(Tensor::of<std::uint8_t>({0, 0, 0, 200, 0, 0, 0, 0}, {1, 8, 1}));
  EXPECT_THAT(
      elements<std::uint8_t>(run("image.resize", {{"width", 1}, {"height", 2}}, line).pixels),
      ElementsAre(25, 25));
}

TEST(Convert, KnowsPureRed) {
  const Image red = Image::original(Tensor::of<std::uint8_t>({0, 0, 255}, {1, 1, 3}));
  const Image grey = run("image.convert", {}, red);
  EXPECT_THAT(elements<std::uint8_t>(grey.pixels), ElementsAre(76));
  EXPECT_THAT(elements<std::uint8_t>(run("image.convert", {{"to", "bgr"}}, grey).pixels),
              ElementsAre(76, 76, 76));
  EXPECT_THAT(elements<std::uint8_t>(run("image.convert", {{"to", "hsv"}}, red).pixels),
              ElementsAre(0, 255, 255));
}

TEST(Pixels, EqualPlainLoopsAtAnyWidth) {
  on_every_simd_target([] {
    Random random(0);
    for (const Index width : {1, 15, 64, 203}) {
      const Image image = Image::original(random_bytes({1, width, 3}, random));
      EXPECT_EQ(elements(grey_floats(image)), elements(image.grey()));
      const auto before = elements<std::uint8_t>(random_bytes({width}, random));
      const auto after = elements<std::uint8_t>(random_bytes({width}, random));
      auto expected = elements<std::uint8_t>(image.pixels);
      for (Index i = 0; i < 3 * width; ++i)
        expected[i] = std::clamp(expected[i] + after[i / 3] - before[i / 3], 0, 255);
      EXPECT_EQ(elements<std::uint8_t>(with_brightness(image.pixels, before.data(), after.data())),
                expected);
    }
  });
}

TEST(Depth, LearnsTwelveBitsAndLeavesBytesAlone) {
  const auto deep = [](std::uint16_t value) {
    return Image::original(Tensor::of<std::uint16_t>({value}, {1, 1, 1}));
  };
  const Image bytes = synthetic_image(3, 3, 1, 0);
  Harness node(plugin("images"), "image.depth");
  node.fit({{{"image", deep(100)}}, {{"image", bytes}}, {{"image", deep(3000)}}});
  EXPECT_FLOAT_EQ(node.process<Image>({{"image", deep(4095)}}).pixels.value<float>(), 1);
  EXPECT_EQ(node.process<Image>({{"image", bytes}}).pixels.bytes().data(),
            bytes.pixels.bytes().data());
}

template <class T>
void expect_black_level(T black, T white) {
  // Two columns of each value, so that both survive the median filter.
  const Image image = Image::original(Tensor::of<T>({black, black, white, white}, {1, 4, 1}));
  Harness node(plugin("images"), "image.depth");
  node.fit({{{"image", image}}});
  const auto scaled = elements<float>(node.process<Image>({{"image", image}}).pixels);
  EXPECT_FLOAT_EQ(scaled.front(), 0);
  EXPECT_FLOAT_EQ(scaled.back(), 1);
}

TEST(Depth, LearnsTheBlackLevelOfNarrowOrNegativeRanges) {
  expect_black_level<std::uint16_t>(51200, 51965);
  expect_black_level<float>(293, 310);
  expect_black_level<float>(-1024, 3000);
}

}  // namespace
}  // namespace fovea
