#include <iterator>
#include <opencv2/imgproc.hpp>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "common/pixels.hpp"
#include "fovea/opencv.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr const char* template_state_type = "objects.template/1";

cv::Mat resized(const cv::Mat& image, cv::Size size) {
  if (size == image.size()) return image;
  cv::Mat result;
  cv::resize(image, result, size, 0, 0,
             size.area() < image.size().area() ? cv::INTER_AREA : cv::INTER_LINEAR);
  return result;
}

/// With mean 0 and deviation 1, so that every example weighs the same; empty if it is flat.
cv::Mat standardised(const cv::Mat& patch) {
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(patch, mean, deviation);
  return deviation[0] > 1e-4 ? cv::Mat((patch - mean) / deviation[0]) : cv::Mat();
}

/// Adds the local maxima of the normalised correlation, with the template enlarged by `scale`.
void match(const cv::Mat& image, const cv::Mat& pattern, double scale, float floor, int label,
           std::vector<ScoredBox>& found) {
  const cv::Size size(cvRound(image.cols / scale), cvRound(image.rows / scale));
  if (size.width < pattern.cols || size.height < pattern.rows) return;
  cv::Mat1f scores;
  cv::Mat1f peaks;
  cv::matchTemplate(resized(image, size), pattern, scores, cv::TM_CCOEFF_NORMED);
  cv::dilate(scores, peaks, cv::Mat());
  const float across = static_cast<float>(image.cols) / static_cast<float>(size.width);
  const float down = static_cast<float>(image.rows) / static_cast<float>(size.height);
  for (int y = 0; y < scores.rows; ++y) {
    for (int x = 0; x < scores.cols; ++x) {
      if (scores(y, x) < peaks(y, x) || !(scores(y, x) >= floor)) continue;
      found.push_back(
          {{x * across, y * down, (x + pattern.cols) * across, (y + pattern.rows) * down},
           label,
           scores(y, x)});
    }
  }
}

struct TemplateMatching : Estimator {
  static constexpr About about{"objects.template",
                               "Finds rigid patterns by normalised correlation. Each class's "
                               "template is the mean of its boxes, so one example is enough."};

  Input<Image> image{this, "image", "Colour is turned to grey."};
  FitInput<Boxes> truth{this, "truth", "The examples."};
  Output<Boxes> boxes{this, "boxes", "Peaks of the correlation, from -1 to 1, before suppression."};
  Param<std::vector<double>> scales{
      this, "scales", {1}, "The sizes to look for, relative to the examples' median.", {0.25, 16}};
  Param<double> floor{this, "floor", 0.2, "Drop places that correlate less.", {-1, 1}};
  Param<int> max_boxes{this, "max_boxes", 5000, "Give at most this many.", {.min = 1}};

  /// The first pass takes the boxes' sizes, and the second their pixels at the median size.
  Rows collect(const Item& item) const override {
    const Image given = item[image];
    const Tensor grey = grey_floats(given);
    Rows rows;
    for (Index c = 0; c < std::ssize(item.classes()); ++c) {
      cv::Mat1f examples(0, sizes ? size_of_class(c).area() : 2);
      for (const TruthBox& object : truth_in(item[truth], given.frame)) {
        const cv::Rect area(cv::Point(cvRound(object.box.x1), cvRound(object.box.y1)),
                            cv::Point(cvRound(object.box.x2), cvRound(object.box.y2)));
        if (!object.usable || object.label != c || area.empty()) continue;
        const cv::Mat row = sizes ? standardised(resized(as_mat(grey)(area), size_of_class(c)))
                                  : cv::Mat(cv::Vec2f(area.width, area.height));
        if (!row.empty()) examples.push_back(row.reshape(1, 1));
      }
      if (!examples.empty()) rows.columns.push_back({message(c, ".rows"), as_tensor(examples)});
    }
    return rows;
  }

  cv::Size size_of_class(Index c) const {
    return {sizes.matrix<int>()(c, 0), sizes.matrix<int>()(c, 1)};
  }

  static Fit median_sizes(const Round& round) {
    Array<int> medians({std::ssize(round.classes()), 2}, 1);
    Pass next;
    for (Index c = 0; c < std::ssize(round.classes()); ++c) {
      next.limits.push_back({.count = 500, .stream = message(c)});
      const Tensor measured = round.rows.find(message(c, ".rows"));
      if (!measured) continue;
      cv::Mat1f sorted;
      cv::sort(as_mat(measured), sorted, cv::SORT_EVERY_COLUMN);
      for (const int side : {0, 1})
        medians.matrix()(c, side) = cvRound(sorted(sorted.rows / 2, side));
    }
    return {Value(template_state_type, {{"sizes", std::move(medians).freeze()}}), next};
  }

  Fit update(const Round& round) const override {
    if (!sizes) return median_sizes(round);
    std::vector<Field> fields{{"sizes", sizes}};
    for (Index c = 0; c < sizes.rows(); ++c) {
      const Tensor examples = round.rows.find(message(c, ".rows"));
      if (!examples) {
        round.warn(message("no box of '", round.classes()[c], "' holds a pattern"));
        continue;
      }
      cv::Mat mean;
      cv::reduce(as_mat(examples), mean, 0, cv::REDUCE_AVG);
      fields.push_back(
          {message("template.", c), as_tensor(mean.reshape(1, size_of_class(c).height))});
    }
    if (fields.size() == 1) throw Error("the training images have no usable box");
    return {Value(template_state_type, std::move(fields))};
  }

  void restore(const Value& state) override {
    sizes = expect(state, "sizes", {DType::i32}, {any_size, 2});
    for (int c = 0; c < sizes.rows(); ++c) {
      const std::string name = message("template.", c);
      if (state.find(name))
        templates.emplace_back(c, expect(state, name, {DType::f32}, {any_size, any_size, 1}));
    }
  }

  void process(Item& item) const override {
    const Image given = item[image];
    const Tensor grey = grey_floats(given);
    std::vector<ScoredBox> found;
    for (const auto& [label, pattern] : templates) {
      for (const double scale : *scales)
        match(as_mat(grey), as_mat(pattern), scale, static_cast<float>(*floor), label, found);
    }
    item.set(boxes, detections_of(std::move(found), given.frame, *max_boxes));
  }

  Tensor sizes;
  std::vector<std::pair<int, Tensor>> templates;
};

FOVEA_NODE(TemplateMatching);

}  // namespace
}  // namespace fovea
