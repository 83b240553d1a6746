#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "common/image_pyramid.hpp"
#include "common/pictures.hpp"
#include "common/vectors.hpp"
#include "common/window_examples.hpp"
#include "fovea/plugin.hpp"
#include "objects/cascade_scan.hpp"

namespace fovea {
namespace {

constexpr const char* cascade_state_type = "objects.cascade/1";
constexpr double cascade_max_negative_iou = 0.3;
/// Negatives also come from levels that are this much finer than any that is searched.
constexpr double finer_negatives = 2;

/// Each object also gives this many shifted positives, since the search never meets it exactly.
constexpr Index near_misses = 3;

std::vector<Field> stump_fields(Index model, const std::vector<Stump>& stumps) {
  std::vector<int> rectangles;
  std::vector<float> numbers;
  for (const auto& [feature, threshold, below, above, floor] : stumps) {
    for (const auto& [channel, y, x, rows, cols] : feature)
      rectangles.insert(rectangles.end(), {channel, y, x, rows, cols});
    numbers.insert(numbers.end(), {threshold, below, above, floor});
  }
  return {{message("rectangles.", model),
           Tensor::of(std::move(rectangles), {std::ssize(stumps), 2, 5})},
          {message("stumps.", model), Tensor::of(std::move(numbers), {std::ssize(stumps), 4})}};
}

std::vector<Stump> stumps_in(const Value& state, Index model, const WindowShape& shape) {
  if (!state.find(message("stumps.", model))) return {};
  const auto numbers =
      expect(state, message("stumps.", model), {DType::f32}, {any_size, 4}).matrix<float>();
  const int* next = expect(state, message("rectangles.", model), {DType::i32}, {numbers.rows, 2, 5})
                        .values<int>()
                        .data();
  std::vector<Stump> stumps;
  for (Index i = 0; i < numbers.rows; ++i) {
    stumps.push_back({{}, numbers(i, 0), numbers(i, 1), numbers(i, 2), numbers(i, 3)});
    for (HaarRectangle& rectangle : stumps.back().feature) {
      rectangle = {next[0], next[1], next[2], next[3], next[4]};
      next += 5;
      if (!lies_within(rectangle, shape)) throw Error("a feature lies outside its window");
    }
  }
  return stumps;
}

struct Cascade : Estimator {
  static constexpr About about{"objects.cascade",
                               "A boosted cascade for each class, after Viola and Jones (2001): "
                               "weak detectors on integral images, of which the first few reject "
                               "most windows. For objects that are always seen from one side."};

  Input<Image> image{this, "image", "Colour is turned to grey."};
  FitInput<Boxes> truth{this, "truth", "Every object of the classes must be marked."};
  Output<Boxes> boxes{this, "boxes", "The windows that were not rejected, before suppression."};
  Param<int> stumps{this,
                    "stumps",
                    256,
                    "Weak detectors of a class. Each earlier round has a quarter of the next's.",
                    {1, 100'000}};
  Param<int> rounds{this,
                    "rounds",
                    3,
                    "Passes that add false finds to the random negatives of the first.",
                    {0, 10}};
  Param<int> negatives{
      this, "negatives", 5000, "The most that a class gains in a pass.", {1, 1'000'000}};
  Param<int> per_image{this,
                       "negatives_per_image",
                       30,
                       "The most that one image gives a class in a pass.",
                       {.min = 1}};
  Param<int> max_pixels{this,
                        "max_pixels",
                        600,
                        "About the most pixels in a window. Images shrink to suit.",
                        {64, 10'000}};
  Param<int> per_octave{this, "per_octave", 6, "Sizes searched for each halving.", {1, 32}};
  Param<double> slack{this,
                      "slack",
                      1,
                      "A window is rejected when its total falls this far below 0 and every "
                      "positive's. More is slower and misses less.",
                      {0, 1e6}};
  Param<int> max_boxes{
      this, "max_boxes", 2000, "Give at most this many windows of a class.", {.min = 1}};

  struct Scan {
    PaddedLevels levels;
    std::vector<std::vector<WindowPlaces::Places>> places{};
    std::vector<std::vector<float>> scores{};
  };

  Scan scan_of(const Image& given, double finer) const {
    double scale = 0;
    Index longest = 0;
    for (const StumpDetector& each : detectors) {
      scale = std::max(scale, std::min(1.0, finer * each.scale));
      longest = std::max({longest, each.shape.rows, each.shape.cols});
    }
    const cv::Mat grey = grey_bytes(given);
    const Image first =
        resized({as_tensor(grey), given.frame},
                {std::max(1, cvRound(scale * grey.cols)), std::max(1, cvRound(scale * grey.rows))});
    Scan scan{{image_pyramid(first, *per_octave, 4), longest}};
    for (const StumpDetector& each : detectors) {
      std::erase_if(
          scan.places.emplace_back(scan.levels.places(each.shape)),
          [&](const auto& level) { return scale / level.step_x > 1.05 * finer * each.scale; });
    }
    scan.scores = scan.levels.scores(detectors, scan.places);
    return scan;
  }

  Rows collect(const Item& item) const override {
    const Image given = item[image];
    if (detectors.empty()) return {box_sizes(item[truth], given.frame)};
    const auto [levels, places, scores] = scan_of(given, finer_negatives);
    Random random(item.seed());
    Rows rows;
    for (Index d = 0; d < std::ssize(detectors); ++d) {
      const StumpDetector& each = detectors[d];
      // Positives go by overlap alone, since a rejected window has no score.
      WindowExamples examples(item[truth], levels.frame(), cascade_max_negative_iou, random.next());
      std::vector<Index> found;
      for (const auto& [score, key] : examples.sort(d, each.label, places[d], {}, 0)) {
        if (scores[d].empty() || scores[d][key] > HaarIntegrals::rejected) found.push_back(key);
      }
      random.shuffle(found);
      found.resize(std::min<std::size_t>(found.size(), *per_image));
      std::vector<Index> positives = examples.near_misses(each.label, places[d], near_misses);
      for (const Index key : examples.positives(d)) positives.push_back(key);
      rows.columns.push_back(
          {Miner::positives_column(d), levels.patches(each.shape, places[d], positives)});
      rows.columns.push_back(
          {message("negatives", d, ".patches"), levels.patches(each.shape, places[d], found)});
    }
    return rows;
  }

  Pass pass_for(Index count) const {
    Pass pass;
    for (Index d = 0; d < count; ++d)
      pass.limits.insert(pass.limits.end(), {{*negatives, false, message("positives", d)},
                                             {*negatives, false, message("negatives", d)}});
    return pass;
  }

  Fit choose_windows(const Round& round) const {
    const std::vector<std::vector<Point>> sizes = sizes_by_class(round);
    std::vector<Index> table;
    std::vector<double> scales;
    for (Index c = 0; c < std::ssize(sizes); ++c) {
      for (const WindowShape& shape : choose_shapes(sizes[c], {1, 1.0 * *max_pixels, 64})) {
        table.insert(table.end(), {c, shape.rows, shape.cols});
        scales.push_back(std::min(1.0, std::sqrt(static_cast<double>(shape.rows * shape.cols) /
                                                 smallest_area(sizes[c]))));
      }
    }
    const Index count = std::ssize(scales);
    return {Value(cascade_state_type, {{"shapes", Tensor::of(std::move(table), {count, 3})},
                                       {"scales", Tensor::of(std::move(scales))}}),
            pass_for(count)};
  }

  Fit update(const Round& round) const override {
    if (detectors.empty()) return choose_windows(round);
    warn_of_unlearnt_classes(round);
    const int rounds_left = *rounds + 2 - round.number;
    std::vector<Field> state{{"shapes", round.state["shapes"]}, {"scales", round.state["scales"]}};
    std::vector<Field> kept;
    for (Index d = 0; d < std::ssize(detectors); ++d) {
      const std::string name = message("negatives", d, ".patches");
      const Tensor background =
          kept.emplace_back(
                  Field{name, joined_rows(std::array{round.working.find(name), round.rows[name]})})
              .tensor;
      if (!Miner::had_positives(round, d)) continue;
      if (background.rows() == 0)
        throw Error(
            "there is no background to learn from. Add images, or parts of images, without the "
            "object");
      const BoostOptions options{std::max(*stumps >> (2 * rounds_left), std::min(*stumps, 8)),
                                 static_cast<float>(*slack), mix(round.seed, d)};
      for (Field& field :
           stump_fields(d, boost_stumps(round.rows[Miner::positives_column(d)], background,
                                        detectors[d].shape, options, round)))
        state.push_back(std::move(field));
    }
    if (state.size() == 2) throw Error("it found no positive example");
    if (rounds_left > 0)
      return {Value(cascade_state_type, std::move(state)), pass_for(std::ssize(detectors)),
              Value("fovea.negatives/1", std::move(kept))};
    round.conclude(true, message(*stumps, " stumps"));
    return {Value(cascade_state_type, std::move(state))};
  }

  void restore(const Value& state) override {
    const auto shapes = shapes_in(state);
    const auto scales =
        expect(state, "scales", {DType::f64}, {std::ssize(shapes)}).values<double>();
    for (Index d = 0; d < std::ssize(shapes); ++d) {
      if (!(scales[d] > 0 && scales[d] <= 1)) throw Error("a scale is out of range");
      detectors.push_back(
          {shapes[d].first, shapes[d].second, scales[d], stumps_in(state, d, shapes[d].second)});
    }
  }

  void process(Item& item) const override {
    const Scan scan = scan_of(item[image], 1);
    std::vector<ScoredBox> found;
    for (std::size_t d = 0; d < detectors.size(); ++d) {
      const std::vector<float>& scores = scan.scores[d];
      if (scores.empty()) continue;
      WindowPlaces::for_each(
          scan.places[d], [&](Index key) { return scores[key] > HaarIntegrals::rejected; },
          [&](Index key, const Box& box) {
            found.push_back({box, detectors[d].label, scores[key]});
          });
    }
    item.set(boxes, detections_of(best_of_each_class(std::move(found), *max_boxes),
                                  scan.levels.frame(), INT32_MAX));
  }

  /// Where the weak detectors look, by their votes.
  Report illustrate(const Item& item) const override {
    Report report;
    for (const StumpDetector& each : detectors) {
      if (each.label < 0 || each.label >= std::ssize(item.classes())) continue;
      cv::Mat1f heat(static_cast<int>(each.shape.rows), static_cast<int>(each.shape.cols), 0.0F);
      for (const Stump& stump : each.stumps) {
        for (const auto& [channel, y, x, rows, cols] : stump.feature)
          heat(cv::Rect(x, y, cols, rows)) +=
              std::abs(stump.above - stump.below) / static_cast<float>(rows * cols);
      }
      cv::normalize(heat, heat, 0, 1, cv::NORM_MINMAX);
      report.pictures.push_back({"weak_detectors", item.classes()[each.label], as_tensor(heat)});
    }
    return report;
  }

  std::vector<StumpDetector> detectors;
};

FOVEA_NODE(Cascade);

}  // namespace
}  // namespace fovea
