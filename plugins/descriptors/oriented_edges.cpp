#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <utility>
#include <vector>

#include "common/pixels.hpp"
#include "descriptors/local.hpp"
#include "fovea/opencv.hpp"

namespace fovea {
namespace {

constexpr int orientation_count = 8;

struct OrientedEdges : LocalDescriptor {
  static constexpr About about{
      "descriptor.oriented_edges",
      "For each scale, 8 channels: the strength of the gradient at the keypoint, in the channel of "
      "its direction. With codebook.channels these are the weak features of Lazebnik et al."};

  Param<std::vector<double>> scales{
      this,
      "scales",
      {1, 2},
      "Deviations of the blur, in pixels. Strengths are in shares of white for each deviation.",
      {0.3, 64}};
  Param<bool> polarity{
      this, "polarity", true,
      "Tell a dark-to-light edge from its opposite: directions are 45 degrees apart, not 22.5."};

  Tensor describe(const Image& given, Matrix<const float> places) const override {
    const Tensor grey = grey_floats(given);
    const float per_radian =
        (*polarity ? 0.5F : 1.0F) * orientation_count / std::numbers::pi_v<float>;
    Array<float> out({places.rows, orientation_count * std::ssize(*scales)}, 0);
    cv::Mat_<float> smooth;
    for (Index s = 0; s < std::ssize(*scales); ++s) {
      cv::GaussianBlur(as_mat(grey), smooth, {}, (*scales)[s]);
      const auto at = [&](int y, int x) {
        return smooth(std::clamp(y, 0, smooth.rows - 1), std::clamp(x, 0, smooth.cols - 1));
      };
      for (Index i = 0; i < places.rows; ++i) {
        const auto x = static_cast<int>(places(i, 0));
        const auto y = static_cast<int>(places(i, 1));
        const float dx = at(y, x + 1) - at(y, x - 1);
        const float dy = at(y + 1, x) - at(y - 1, x);
        const int direction =
            cvRound((std::atan2(dy, dx) - places(i, 3)) * per_radian) & (orientation_count - 1);
        out.matrix()(i, s * orientation_count + direction) =
            static_cast<float>((*scales)[s]) / 2 * std::sqrt(dx * dx + dy * dy);
      }
    }
    return std::move(out).freeze();
  }
};

FOVEA_NODE(OrientedEdges);

}  // namespace
}  // namespace fovea
