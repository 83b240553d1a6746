#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/support.hpp"
#include "support/vlfeat.hpp"

namespace fovea {
namespace {

void expect_sift_like_vlfeat(const Image& image, int step, const std::vector<int>& sizes) {
  Setting bin_sizes;
  bin_sizes.numbers.assign(sizes.begin(), sizes.end());
  const auto features = Harness(plugin("descriptors"), "descriptor.dense_sift",
                                {{"step", step}, {"bin_sizes", bin_sizes}})
                            .process<Features>({{"image", image}});
  const auto ours = features.descriptors.matrix<std::uint8_t>();
  const auto places = features.places.matrix<float>();
  Index row = 0;
  for (const int size : sizes) {
    const auto filter =
        vlfeat::dense_sift(vlfeat::smoothed(image.grey(), size), step, size, sizes.back());
    for (int i = 0; i < vl_dsift_get_keypoint_num(filter.get()); ++i, ++row) {
      ASSERT_LT(row, ours.rows);
      const VlDsiftKeypoint& keypoint = vl_dsift_get_keypoints(filter.get())[i];
      const float* theirs = vl_dsift_get_descriptors(filter.get()) + 128 * i;
      ASSERT_EQ(places(row, 0), keypoint.x + 0.5);
      ASSERT_EQ(places(row, 1), keypoint.y + 0.5);
      if (keypoint.norm < 0.00495) {
        ASSERT_EQ(*std::max_element(&ours(row, 0), &ours(row, 0) + 128), 0);
      } else if (keypoint.norm > 0.00505) {
        const cv::Mat1f as_bytes =
            cv::min(512 * cv::Mat1f(1, 128, const_cast<float*>(theirs)), 255);
        ASSERT_GT(vlfeat::cosine(&ours(row, 0), as_bytes[0], 128), 0.9995) << row;
      }
    }
  }
  EXPECT_EQ(row, ours.rows);
}

TEST(DenseSift, MatchesVlfeatInEveryDescriptor) {
  on_every_simd_target([] {
    expect_sift_like_vlfeat(synthetic_image(150, 131, 3, 0), 3, {4, 6, 8, 10});
    expect_sift_like_vlfeat(synthetic_image(230, 200, 1, 1), 16, {64});
    Random random(0);
    for (int seed = 0; seed < 12; ++seed) {
      const auto size = static_cast<int>(1 + random.below(7));
      expect_sift_like_vlfeat(synthetic_image(4 + random.below(60), 4 + random.below(60), 1, seed),
                              static_cast<int>(1 + random.below(9)), {size, size + 3});
    }
  });
}

/// The descriptor whose first bin is centred on (left, top), straight from the definition.
std::vector<double> plain_sift(const cv::Mat1f& image, int left, int top, int size) {
  cv::Mat1d bins(1, 128, 0.0);
  const auto weight = [&](int bin, int offset) {
    double window = 0;
    for (int i = 1 - size; i < size; ++i)
      window += std::exp(-0.5 * std::pow((1.0 * i / size - bin + 1.5) / 1.5, 2));
    return window * std::max(0, size - std::abs(offset - bin * size));
  };
  for (int y = top - size; y < top + 4 * size; ++y) {
    for (int x = left - size; x < left + 4 * size; ++x) {
      const double dx = (image(y, x + 1) - image(y, x - 1)) / 2;
      const double dy = (image(y + 1, x) - image(y - 1, x)) / 2;
      for (int k = 0; k < 128; ++k) {
        const double turn = std::abs(std::remainder(std::atan2(dy, dx) * 4 / CV_PI - k % 8, 8));
        bins(k) += std::hypot(dx, dy) * std::max(0.0, 1 - turn) * weight(k / 8 % 4, x - left) *
                   weight(k / 32, y - top);
      }
    }
  }
  const cv::Mat1d clipped = cv::min(bins / cv::norm(bins), 0.2);
  return cv::Mat1d(cv::min(clipped * 512 / cv::norm(clipped), 255));
}

// Tighter than VLFeat can be held to, since its arctangent is a third of a degree off.
TEST(DenseSift, MatchesTheDefinitionInEveryElement) {
  const Image image = synthetic_image(90, 90, 1, 3);
  const Tensor descriptors =
      Harness(plugin("descriptors"), "descriptor.dense_sift", {{"step", 10}, {"bin_sizes", 5}})
          .process<Features>({{"image", image}})
          .descriptors;
  ASSERT_EQ(descriptors.rows(), 8 * 8);
  for (int i = 2; i < 7; ++i) {
    EXPECT_THAT(elements<std::uint8_t>(descriptors.slice(8 * i + i, 1)),
                Pointwise(::testing::DoubleNear(1.2),
                          plain_sift(vlfeat::smoothed(image.grey(), 5), 10 * i, 10 * i, 5)));
  }
}

TEST(DenseSift, TinyImagesHaveNoFeaturesAndBlankOnesZeros) {
  Harness node(plugin("descriptors"), "descriptor.dense_sift");
  EXPECT_EQ(node.process<Features>({{"image", synthetic_image(1, 1, 1, 0)}}).descriptors.shape(),
            Shape({0, 128}));
  EXPECT_EQ(node.process<Features>({{"image", synthetic_image(500, 2, 3, 0)}}).descriptors.rows(),
            0);
  const Tensor blank =
      node.process<Features>({{"image", Image::original(Array<float>({40, 40, 1}, 0.5F).freeze())}})
          .descriptors;
  EXPECT_THAT(elements<std::uint8_t>(blank), AllOf(Not(IsEmpty()), Each(0)));
}

TEST(Hog, MatchesVlfeat) {
  on_every_simd_target([] {
    Random random(0);
    for (int seed = 0; seed < 12; ++seed) {
      const auto cell = static_cast<int>(2 + random.below(8));
      const Index channels = 1 + 2 * (seed % 2);
      // Noise with no ties between colour channels or directions, which rounding would decide.
      const Tensor pixels =
          random_floats({10 + random.below(150), 10 + random.below(150), channels}, random);
      std::vector<float> planes(pixels.size());
      for (Index i = 0; i < pixels.size(); ++i)
        planes[i % channels * (pixels.size() / channels) + i / channels] =
            pixels.values<float>()[i];
      const Image image = Image::original(pixels);
      const std::vector<float> theirs = vlfeat::hog(planes, image, cell);
      const std::vector<float> ours =
          elements(Harness(plugin("descriptors"), "descriptor.hog", {{"cell_size", cell}})
                       .process<Vectors>({{"image", image}})
                       .rows);
      ASSERT_EQ(ours.size(), theirs.size());
      for (std::size_t i = 0; i < ours.size(); ++i)
        ASSERT_NEAR(ours[i], theirs[i % 31 * (ours.size() / 31) + i / 31], 1e-4) << seed;
    }
  });
}

TEST(Hog, BytesAgreeWithVlfeatAndTinyImagesAreFinite) {
  Harness node(plugin("descriptors"), "descriptor.hog", {{"cell_size", 4}});
  const Image image = synthetic_image(64, 48, 3, 0);
  const std::vector<float> theirs = vlfeat::hog(vlfeat::planes_of(image), image, 4);
  const Tensor ours = node.process<Vectors>({{"image", image}}).rows.reshaped({16 * 12, 31});
  EXPECT_GT(vlfeat::cosine(cv::Mat(as_mat(ours).t()).ptr<float>(), theirs.data(), ours.size()),
            0.999);
  EXPECT_EQ(node.process<Vectors>({{"image", synthetic_image(1, 1, 1, 0)}}).rows.shape(),
            Shape({1, 0}));
  EXPECT_THAT(elements(node.process<Vectors>({{"image", synthetic_image(2, 2, 3, 0)}}).rows),
              ElementsAreArray(std::vector<float>(31)));
}

}  // namespace
}  // namespace fovea
