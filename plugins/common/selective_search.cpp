#include "common/selective_search.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <opencv2/imgproc.hpp>
#include <set>
#include <utility>
#include <vector>

#include "common/grouping.hpp"
#include "common/pictures.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

constexpr double smoothing = 0.8;
constexpr Index most_pixels = 16'000'000;

enum class Space { hsv, lab, rgi, hue, intensity };

struct Recipe {
  std::vector<Space> spaces;
  std::vector<int> scales;
  std::vector<Strategy> strategies;
};

Recipe recipe_for(SearchMode mode) {
  constexpr Strategy all;
  constexpr Strategy no_colour{.colour = false};
  switch (mode) {
    case SearchMode::single:
      return {{Space::hsv}, {100}, {all}};
    case SearchMode::fast:
      return {{Space::hsv, Space::lab}, {50, 100}, {all, no_colour}};
    default:
      return {{Space::hsv, Space::lab, Space::rgi, Space::hue, Space::intensity},
              {50, 100, 150, 300},
              {all, no_colour, {false, false, false, true}, {false, false, true, false}}};
  }
}

std::vector<cv::Mat> planes_of(const cv::Mat& bgr, cv::ColorConversionCodes code) {
  cv::Mat converted;
  cv::cvtColor(bgr, converted, code);
  std::vector<cv::Mat> planes;
  cv::split(converted, planes);
  return planes;
}

std::vector<cv::Mat> planes_of(const cv::Mat& bgr, Space space) {
  switch (space) {
    case Space::hsv:
      return planes_of(bgr, cv::COLOR_BGR2HSV_FULL);
    case Space::lab:
      return planes_of(bgr, cv::COLOR_BGR2Lab);
    case Space::hue:
      return {planes_of(bgr, cv::COLOR_BGR2HSV_FULL)[0]};
    case Space::intensity:
      return planes_of(bgr, cv::COLOR_BGR2GRAY);
    default:
      break;
  }
  std::vector<cv::Mat> planes = planes_of(bgr, cv::COLOR_BGR2RGB);
  cv::Mat mean;
  cv::transform(bgr, mean, cv::Matx13f::all(1.0F / 3));
  for (const int channel : {0, 1})
    cv::divide(planes[channel], cv::max(mean, 1), planes[channel], 255.0 / 3);
  planes[2] = planes_of(bgr, cv::COLOR_BGR2GRAY)[0];
  return planes;
}

}  // namespace

std::vector<Box> selective_search(const Image& image, const SelectiveSearchOptions& options) {
  if (image.width() * image.height() > most_pixels)
    throw Error("the image has over 16 megapixels; shrink it first");
  if (std::min(image.width(), image.height()) < std::max(options.min_side, 2)) return {};
  const cv::Mat bgr = bgr_bytes(image);

  // A box's rank is its distance from the top of its hierarchy, times a random number.
  std::vector<std::pair<double, Box>> ranked;
  Random random(options.seed);
  const Recipe recipe = recipe_for(options.mode);
  for (const Space space : recipe.spaces) {
    std::vector<cv::Mat> smooth = planes_of(bgr, space);
    std::vector<Matrix<const float>> planes;
    for (cv::Mat& plane : smooth) {
      plane.convertTo(plane, CV_32F);
      cv::GaussianBlur(plane, plane, {5, 5}, smoothing);
      planes.push_back({plane.ptr<float>(), plane.rows, plane.cols});
    }
    const Segmenter segmenter(planes);
    const PixelVotes votes(planes);
    for (const int scale : recipe.scales) {
      const Grouping grouping(segmenter.segment(static_cast<float>(scale), scale), votes,
                              image.width());
      for (const Strategy& strategy : recipe.strategies) {
        const std::vector<Box> boxes = grouping.merge(strategy);
        for (std::size_t i = 0; i < boxes.size(); ++i) {
          if (std::min(boxes[i].width(), boxes[i].height()) < static_cast<float>(options.min_side))
            continue;
          ranked.emplace_back(random.uniform() * static_cast<double>(boxes.size() - i), boxes[i]);
        }
      }
    }
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::set<std::array<float, 4>> seen;
  std::vector<Box> boxes;
  for (const auto& [rank, box] : ranked) {
    if (seen.insert({box.x1, box.y1, box.x2, box.y2}).second) boxes.push_back(box);
  }
  return boxes;
}

}  // namespace fovea
