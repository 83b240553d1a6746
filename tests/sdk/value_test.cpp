#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "fovea/eigen.hpp"
#include "fovea/opencv.hpp"
#include "support/support.hpp"

namespace fovea {
namespace {

TEST(Value, KeepsMemoryAliveUntilTheLastViewGoes) {
  auto memory = std::make_shared<std::array<float, 4>>(std::array<float, 4>{1, 2, 3, 4});
  const std::weak_ptr watcher = memory;
  Tensor row;
  {
    const float* data = memory->data();
    const Value value("test/1",
                      {{"grid", Tensor::view(DType::f32, {2, 2}, data, std::move(memory))}});
    row = Value::adopt(Value(value).detach())["grid"].slice(1, 1);
  }
  EXPECT_THAT(elements(row), ElementsAre(3, 4));
  row = {};
  EXPECT_TRUE(watcher.expired());
}

TEST(Value, NamesWhatIsWrongWithATensor) {
  const Value value("test/1", {{"grid", Tensor::of<float>({1, 2}, {1, 2})}, {"absent", {}}});
  EXPECT_EQ(value.fields().size(), 1);
  EXPECT_THAT(error_of([&] { value["other"]; }), HasSubstr("lacks the tensor 'other'"));
  EXPECT_THAT(error_of([&] { value["grid"].values<int>(); }), HasSubstr("expected i32"));
  EXPECT_THAT(error_of([&] { expect(value, "grid", {DType::f32}, {any_size, 3}); }),
              HasSubstr("f32 of shape 1 x 2"));
  EXPECT_THROW(value["grid"].slice(1, 1), Error);
  EXPECT_THROW(Shape({1LL << 40, 1LL << 40}), Error);
}

TEST(Value, TextsSurviveATensor) {
  const std::vector<std::string> texts{"", "猫", "a\nb", ""};
  EXPECT_EQ(Tensor::of_texts(texts).texts(), texts);
  EXPECT_THROW(Tensor::of_texts(std::array{std::string(2, 0)}), Error);
}

TEST(Value, ViewsShareMemory) {
  const Tensor tensor = Tensor::of<float>({1, 2, 3, 4, 5, 6}, {2, 3});
  EXPECT_EQ(as_eigen(tensor.matrix<float>())(1, 0), 4);
  EXPECT_EQ(as_mat(tensor).ptr<float>(), tensor.values<float>().data());
  const cv::Mat mat = as_mat(tensor).clone();
  EXPECT_EQ(as_tensor(mat).values<float>().data(), mat.ptr<float>());
  EXPECT_THAT(elements(as_tensor(mat.colRange(1, 3))), ElementsAre(2, 3, 5, 6));
}

TEST(Types, GreyWeighsColoursAndIgnoresDepth) {
  const Image colour =
      Image::original(Tensor::of<std::uint8_t>({255, 0, 0, 0, 0, 255, 51, 51, 51}, {1, 3, 3}));
  EXPECT_THAT(elements(colour.grey()), Pointwise(FloatNear(1e-6), {0.114, 0.299, 0.2}));
  EXPECT_FLOAT_EQ(
      Image::original(Tensor::of<std::uint16_t>({13107}, {1, 1, 1})).grey().value<float>(), 0.2F);
}

TEST(Types, BoxesMoveBetweenFrames) {
  const Frame original{200, 100};
  const Frame mirrored{200, 100, {-1, 0, 200, 0, 1, 0}};
  const Regions small{Tensor::of<float>({10, 5, 30, 20}, {1, 4}), original.resized(100, 25)};
  EXPECT_THAT(elements(small.in_frame(original).corners), ElementsAre(20, 20, 60, 80));
  EXPECT_THAT(elements(small.in_frame(mirrored).corners), ElementsAre(140, 20, 180, 80));
}

TEST(Types, RowsCarryTheirBoxesWithoutACopy) {
  const Regions regions{Tensor::of<float>({0, 0, 1, 1}, {1, 4}), {5, 6}};
  const Scores scores = Scores::from(Scores{Tensor::of<float>({1, 2}, {1, 2}), regions}.value());
  EXPECT_EQ(scores.regions.corners.bytes().data(), regions.corners.bytes().data());
  EXPECT_EQ(scores.regions.frame, regions.frame);
  EXPECT_FALSE(Boxes::from(Boxes{regions}.value()).scores);
  EXPECT_THROW(Vectors::from(Vectors{Tensor::of<float>({1, 2}, {2, 1}), regions}.value()), Error);
}

TEST(Types, MapsKeepTheirLevelsInOrder) {
  const Maps maps = Maps::from(Maps{{{Array<float>({2, 3, 1}, 0).freeze(), {3, 2}},
                                     {Array<float>({1, 1, 1}, 7).freeze(), {1, 1}}}}
                                   .value());
  ASSERT_EQ(maps.levels.size(), 2);
  EXPECT_EQ(maps.levels[0].frame.width, 3);
  EXPECT_EQ(maps.levels[1].cells.value<float>(), 7);
}

TEST(Harness, PassesEveryKindOfSettingAndChecksIt) {
  const std::string file = test_plugin_folder() / "test_nodes.so";
  Harness node(file, "test.params",
               {{"flag", true}, {"rate", 0.25}, {"name", "abc"}, {"sizes", {7, 8, 9}}});
  EXPECT_THAT(elements(node.process<Vectors>({{"input", Vectors::single({0})}}).rows),
              ElementsAre(1, 1, 0.25, 3, 9, 0.5, 1));
  EXPECT_THAT(error_of([&] { Harness(file, "test.params", {{"count", 11}}); }),
              HasSubstr("from 1 to 10"));
  EXPECT_THAT(error_of([&] { node.run({{"input", Labels::single(0)}}); }),
              HasSubstr("takes fovea.vectors/1"));
}

TEST(Tensor, ASliceOfHugeLengthIsOutOfRange) {
  EXPECT_THROW(Tensor::of<int>({1, 2}).slice(1, INT64_MAX), Error);
}

}  // namespace

}  // namespace fovea
