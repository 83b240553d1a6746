#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "common/pictures.hpp"
#include "common/segmentation.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// Of each pixel: L, a and b; the size of the gradient in four directions; and x and y.
constexpr int measures = 9;
constexpr int first_position = 7;

struct Sums {
  void add(const std::array<float, measures>& pixel) {
    ++count;
    for (int k = 0; k < measures; ++k) {
      values[k] += pixel[k];
      squares[k] += pixel[k] * pixel[k];
    }
  }
  double mean(int k) const { return values[k] / count; }
  double deviation(int k) const {
    return std::sqrt(std::max(0.0, squares[k] / count - mean(k) * mean(k)));
  }

  double count = 0;
  std::array<double, measures> values{};
  std::array<double, measures> squares{};
};

std::vector<Sums> sums_by_segment(const std::vector<cv::Mat_<float>>& lab,
                                  const Segments& segments) {
  const cv::Mat_<float>& light = lab[0];
  const auto at = [&](int y, int x) {
    return light(std::clamp(y, 0, light.rows - 1), std::clamp(x, 0, light.cols - 1));
  };
  std::vector<Sums> sums(segments.count);
  const int* label = segments.labels.data();
  for (int y = 0; y < light.rows; ++y) {
    for (int x = 0; x < light.cols; ++x) {
      const auto change = [&](int dy, int dx) {
        return std::abs(at(y + dy, x + dx) - at(y - dy, x - dx)) / 64;
      };
      sums[*label++].add({light(y, x) / 255, (lab[1](y, x) - 128) / 64, (lab[2](y, x) - 128) / 64,
                          change(0, 1), change(1, 1), change(1, 0), change(1, -1),
                          (static_cast<float>(x) + 0.5F) / static_cast<float>(light.cols),
                          (static_cast<float>(y) + 0.5F) / static_cast<float>(light.rows)});
    }
  }
  return sums;
}

struct SegmentDescriptors : Transform {
  static constexpr About about{"descriptor.segments",
                               "Cuts the image into segments (Felzenszwalb and Huttenlocher, "
                               "2004), and describes each by its colour, texture, place and size."};

  Input<Image> image{this, "image", "At most 16 megapixels."};
  Output<Features> features{this, "features",
                            "19 floats: the means and deviations of Lab colour, four gradients, x "
                            "and y; and the root of the share of the area."};
  Param<double> scale{this, "scale", 100, "Higher gives larger segments.", {1, 1e6}};
  Param<int> min_pixels{this, "min_pixels", 200, "The fewest pixels in a segment.", {.min = 1}};

  void process(Item& item) const override {
    const Image given = item[image];
    const Index pixels = given.width() * given.height();
    if (pixels > 16'000'000) throw Error("the image has over 16 megapixels; shrink it first");
    cv::Mat colours;
    cv::cvtColor(bgr_bytes(given), colours, cv::COLOR_BGR2Lab);
    colours.convertTo(colours, CV_32F);
    cv::GaussianBlur(colours, colours, {5, 5}, 0.8);
    std::vector<cv::Mat_<float>> lab(3);
    std::vector<Matrix<const float>> planes;
    for (int c = 0; c < 3; ++c) {
      cv::extractChannel(colours, lab[c], c);
      planes.push_back({lab[c][0], colours.rows, colours.cols});
    }
    const Segments segments = Segmenter(planes).segment(static_cast<float>(*scale), *min_pixels);
    std::vector<float> descriptors;
    std::vector<float> places;
    for (const Sums& sums : sums_by_segment(lab, segments)) {
      for (int k = 0; k < measures; ++k)
        descriptors.insert(descriptors.end(), {static_cast<float>(sums.mean(k)),
                                               static_cast<float>(sums.deviation(k))});
      descriptors.push_back(
          static_cast<float>(std::sqrt(sums.count / static_cast<double>(pixels))));
      for (const double value :
           {sums.mean(first_position) * colours.cols, sums.mean(first_position + 1) * colours.rows,
            std::sqrt(sums.count), 0.0})
        places.push_back(static_cast<float>(value));
    }
    item.set(features, {Tensor::of(std::move(descriptors), {segments.count, 2 * measures + 1}),
                        Tensor::of(std::move(places), {segments.count, 4}), given.frame});
  }
};

FOVEA_NODE(SegmentDescriptors);

}  // namespace
}  // namespace fovea
