#include <vector>

#include "detectors/detector.hpp"

namespace fovea {
namespace {

struct Edges : Detector {
  static constexpr About about{"detector.edges",
                               "Points on Canny's edges, upright and of one size: the strongest in "
                               "each square of 'spacing' pixels."};

  Param<double> threshold{this,
                          "threshold",
                          0.03,
                          "The gradient that starts an edge, as a share of white for each pixel. "
                          "Half of it continues one.",
                          {1e-4, 1}};
  Param<int> spacing{this, "spacing", 4, "1 keeps every point.", {1, 4096}};
  Param<int> size{this, "size", 16, "The side of each patch, in pixels.", {1, 4096}};

  std::vector<cv::KeyPoint> detect(const cv::Mat& grey) const override {
    constexpr double sobel_gain = 8 * 255;
    cv::Mat smooth;
    cv::GaussianBlur(grey, smooth, {5, 5}, 1);
    cv::Mat_<short> dx;
    cv::Mat_<short> dy;
    cv::spatialGradient(smooth, dx, dy);
    cv::Mat edges;
    cv::Canny(dx, dy, edges, sobel_gain * *threshold / 2, sobel_gain * *threshold, true);
    std::vector<cv::Point> points;
    cv::findNonZero(edges, points);
    const int across = grey.cols / *spacing + 1;
    std::vector<cv::KeyPoint> best(across * (grey.rows / *spacing + 1));
    for (const cv::Point& point : points) {
      const auto strength = static_cast<float>(dx(point) * dx(point) + dy(point) * dy(point));
      cv::KeyPoint& held = best[point.y / *spacing * across + point.x / *spacing];
      if (strength > held.response) held = {point, static_cast<float>(*size), 0, strength};
    }
    std::erase_if(best, [](const cv::KeyPoint& point) { return point.response == 0; });
    return best;
  }
};

FOVEA_NODE(Edges);

}  // namespace
}  // namespace fovea
