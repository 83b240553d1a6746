#pragma once

#include <algorithm>
#include <iterator>
#include <numbers>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "common/pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {

/// A node that finds keypoints through OpenCV, and keeps the strongest.
struct Detector : Transform {
  Input<Image> image{this, "image", "Colour is turned to grey."};
  Output<Keypoints> keypoints{this, "keypoints",
                              "The strongest first; none in a blank or tiny image."};
  Param<int> max_points{this, "max_points", 2000, "Keep at most this many.", {1, 10'000'000}};

  /// Each keypoint's `size` is the side of its patch. `grey` has 8 bits.
  virtual std::vector<cv::KeyPoint> detect(const cv::Mat& grey) const = 0;
  virtual Index scratch_per_pixel() const { return 16; }

  void process(Item& item) const final {
    constexpr Index least_side = 8;
    const Image given = item[image];
    item.reserve(scratch_per_pixel() * given.width() * given.height());
    std::vector<cv::KeyPoint> found;
    if (std::min(given.width(), given.height()) >= least_side) found = detect(grey_bytes(given));
    const Index count = std::min<Index>(std::ssize(found), *max_points);
    // OpenCV's order can follow its threads.
    const auto comes_first = [](const cv::KeyPoint& a, const cv::KeyPoint& b) {
      return std::tie(b.response, a.pt.y, a.pt.x, a.size, a.angle) <
             std::tie(a.response, b.pt.y, b.pt.x, b.size, b.angle);
    };
    std::partial_sort(found.begin(), found.begin() + count, found.end(), comes_first);
    std::vector<float> places;
    for (const cv::KeyPoint& point : std::span(found).first(count)) {
      places.insert(places.end(), {point.pt.x + 0.5F, point.pt.y + 0.5F, point.size,
                                   std::max(point.angle, 0.0F) * std::numbers::pi_v<float> / 180});
    }
    item.set(keypoints, {Tensor::of(std::move(places), {count, 4}), given.frame});
  }
};

}  // namespace fovea
