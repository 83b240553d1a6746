#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "common/pixels.hpp"
#include "common/products.hpp"
#include "descriptors/local.hpp"
#include "fovea/opencv.hpp"

namespace fovea {
namespace {

/// Added to a patch's variance, so that the noise of a flat one is not blown up.
constexpr float noise = 1e-4F;

struct Patches : LocalDescriptor {
  static constexpr About about{
      "descriptor.patches",
      "The grey pixels of each keypoint's patch, turned upright and brought to one size."};

  Param<int> side{this, "side", 8, "The descriptor has side x side values.", {1, 64}};
  Param<bool> normalise{this, "normalise", true, "Take out each patch's brightness and contrast."};

  Tensor describe(const Image& given, Matrix<const float> places) const override {
    const Tensor grey = grey_floats(given);
    const PatchSampler sampler(as_mat(grey));
    Array<float> out({places.rows, *side * *side});
    for (Index i = 0; i < places.rows; ++i) {
      const std::span<float> values = out.matrix().row(i);
      cv::Mat patch(*side, *side, CV_32F, values.data());
      sampler.sample(places.row(i), patch);
      if (!*normalise) continue;
      const auto count = static_cast<float>(values.size());
      const float mean = std::accumulate(values.begin(), values.end(), 0.0F) / count;
      for (float& value : values) value -= mean;
      const float factor = 1 / std::sqrt(dot(values, values) + count * noise);
      for (float& value : values) value *= factor;
    }
    return std::move(out).freeze();
  }
};

FOVEA_NODE(Patches);

}  // namespace
}  // namespace fovea
