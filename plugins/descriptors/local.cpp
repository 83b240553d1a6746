#include "descriptors/local.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <span>
#include <utility>
#include <vector>

#include "common/vectors.hpp"

namespace fovea {
namespace {

/// Moved to the frame, and kept to centres within it and to sizes that descriptors can afford.
Tensor places_in(const Keypoints& keypoints, const Frame& frame) {
  const auto from = finite(keypoints.places).matrix<float>();
  const bool moves = keypoints.frame.affine != frame.affine;
  Array<float> places({from.rows, 4});
  for (Index i = 0; i < from.rows; ++i) {
    Point centre{from(i, 0), from(i, 1)};
    double size = from(i, 2);
    double angle = from(i, 3);
    if (moves) {
      const Point tip = frame.from_original(keypoints.frame.to_original(
          {centre.x + size * std::cos(angle), centre.y + size * std::sin(angle)}));
      centre = frame.from_original(keypoints.frame.to_original(centre));
      size = std::hypot(tip.x - centre.x, tip.y - centre.y);
      angle = std::atan2(tip.y - centre.y, tip.x - centre.x);
    }
    const std::array place{std::clamp(centre.x, 0.0, frame.width),
                           std::clamp(centre.y, 0.0, frame.height),
                           std::clamp(size, 1.0, 4 * std::max(frame.width, frame.height)), angle};
    std::copy(place.begin(), place.end(), &places[4 * i]);
  }
  return std::move(places).freeze();
}

}  // namespace

void LocalDescriptor::process(Item& item) const {
  const Image given = item[image];
  item.reserve(scratch_per_pixel() * given.width() * given.height());
  const Tensor places = places_in(item[keypoints], given.frame);
  item.set(features, {describe(given, places.matrix<float>()), places, given.frame, is_binary()});
}

std::vector<cv::KeyPoint> opencv_keypoints(Matrix<const float> places) {
  std::vector<cv::KeyPoint> points;
  for (int i = 0; i < places.rows; ++i) {
    const float turns = places(i, 3) / (2 * std::numbers::pi_v<float>);
    points.emplace_back(places(i, 0) - 0.5F, places(i, 1) - 0.5F, places(i, 2),
                        360 * (turns - std::floor(turns)), 0, 0, i);
  }
  return points;
}

PatchSampler::PatchSampler(const cv::Mat& pixels) : levels_{pixels} {
  while (std::max(levels_.back().rows, levels_.back().cols) > 4) {
    cv::Mat half;
    cv::pyrDown(levels_.back(), half);
    levels_.push_back(half);
  }
}

void PatchSampler::sample(std::span<const float> place, cv::Mat& patch) const {
  const float full_step = place[2] / static_cast<float>(patch.cols);
  const int level =
      std::clamp(std::ilogb(1.25F * full_step), 0, static_cast<int>(levels_.size()) - 1);
  const cv::Mat& pixels = levels_[level];
  const float shrink = std::ldexp(1.0F, -level);
  const cv::Point2f centre = cv::Point2f(place[0] - 0.5F, place[1] - 0.5F) * shrink;
  const cv::Point2f across =
      cv::Point2f(std::cos(place[3]), std::sin(place[3])) * (full_step * shrink);
  const cv::Point2f down(-across.y, across.x);
  const float middle = static_cast<float>(patch.cols - 1) / 2;
  const int channels = pixels.channels();
  auto* out = patch.ptr<float>();
  for (int i = 0; i < patch.cols * patch.cols; ++i) {
    const auto [row, col] = std::div(i, patch.cols);
    const cv::Point2f at = centre + across * (static_cast<float>(col) - middle) +
                           down * (static_cast<float>(row) - middle);
    const float x = std::clamp(at.x, 0.0F, static_cast<float>(pixels.cols - 1));
    const float y = std::clamp(at.y, 0.0F, static_cast<float>(pixels.rows - 1));
    const int left = static_cast<int>(x);
    const int top = static_cast<int>(y);
    const float* above = pixels.ptr<float>(top, left);
    const float* below = pixels.ptr<float>(std::min(top + 1, pixels.rows - 1), left);
    const int right = left + 1 < pixels.cols ? channels : 0;
    for (int c = 0; c < channels; ++c) {
      const float upper = above[c] + (x - static_cast<float>(left)) * (above[c + right] - above[c]);
      const float lower = below[c] + (x - static_cast<float>(left)) * (below[c + right] - below[c]);
      *out++ = upper + (y - static_cast<float>(top)) * (lower - upper);
    }
  }
}

}  // namespace fovea
