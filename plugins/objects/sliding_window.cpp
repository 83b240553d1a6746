#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "common/mining_params.hpp"
#include "common/weight_pictures.hpp"
#include "common/window_examples.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr const char* window_state_type = "objects.sliding_window/1";

struct Template {
  int label = 0;
  WindowShape shape;
  std::optional<CellGrid> filter{};
  float bias = 0;
  Tensor weights{};
};

struct SlidingWindow : Estimator {
  static constexpr About about{
      "objects.sliding_window",
      "Linear templates for each class, slid over a pyramid of cells. It chooses window shapes "
      "from the boxes, then learns with hard-negative mining."};

  Input<Maps> cells{this, "cells", "A pyramid of float cells, finest first."};
  FitInput<Boxes> truth{this, "truth", "Every object of the classes must be marked."};
  Output<Boxes> boxes{this, "boxes", "Scored windows, before suppression. Scores are SVM margins."};
  MiningParams mining{this, 0.03};
  Param<int> shapes{this, "shapes", 3, "The most window shapes for a class.", {1, 16}};
  Param<int> max_cells{this, "max_cells", 150, "About the most cells in a window.", {16, 1024}};
  Param<double> overhang{
      this, "overhang", 0.25, "The share of a window that may lie outside the image.", {0, 0.5}};
  Param<double> negative_overlap{
      this,
      "negative_overlap",
      0.3,
      "A window with less IoU with each object of its class is background.",
      {0, 0.5}};
  Param<double> floor{this, "floor", -1.5, "Drop windows that score less.", {-1e6, 1e6}};
  Param<int> max_boxes{
      this, "max_boxes", 2000, "Give at most this many windows of a class.", {.min = 1}};

  Index length_of(const Template& each) const {
    return each.shape.rows * each.shape.cols * channels;
  }

  Miner miner() const {
    Index total = 0;
    for (const Template& each : templates) total += length_of(each);
    return {std::ssize(templates), total, mining.options()};
  }

  WindowScan scan_of(const Item& item) const {
    const Maps pyramid = item[cells];
    for (const Maps::Level& level : pyramid.levels) {
      if (level.cells.shape()[2] != channels)
        throw Error("the cells have ", level.cells.shape()[2], " channels, not ", channels);
    }
    Index longest = 0;
    for (const Template& each : templates)
      longest = std::max({longest, each.shape.rows, each.shape.cols});
    return {pyramid, *overhang, longest};
  }

  Rows collect(const Item& item) const override {
    if (templates.empty()) {
      const Maps::Level finest = item[cells].levels.at(0);
      return {box_sizes(item[truth], finest.frame),
              {"channels", Tensor::scalar(finest.cells.shape()[2])}};
    }
    const WindowScan scan = scan_of(item);
    WindowExamples examples(item[truth], scan.frame(), *negative_overlap, item.seed());
    std::vector<std::vector<Miner::Candidate>> negatives;
    for (const Template& each : templates) {
      const auto places = scan.places(each.shape);
      negatives.push_back(examples.sort(
          std::ssize(negatives), each.label, places,
          each.filter ? scan.scores(places, *each.filter, each.bias) : std::vector<float>(),
          Miner::margin));
    }
    Rows rows;
    const Miner shared = miner();
    for (Index model = 0; model < std::ssize(templates); ++model) {
      const auto places = scan.places(templates[model].shape);
      shared.offer(rows, model, length_of(templates[model]), examples.positives(model),
                   std::move(negatives[model]),
                   [&](Index key, float* out) { scan.copy(places, key, out); });
    }
    return rows;
  }

  Fit choose_templates(const Round& round) const {
    const std::vector<std::vector<Point>> sizes = sizes_by_class(round);
    const Tensor depth = round.rows["channels"].slice(0, 1);
    std::vector<Index> chosen;
    Index total = 0;
    for (Index c = 0; c < std::ssize(sizes); ++c) {
      for (const WindowShape& shape : choose_shapes(sizes[c], {*shapes, 1.0 * *max_cells})) {
        chosen.insert(chosen.end(), {c, shape.rows, shape.cols});
        total += shape.rows * shape.cols * depth.value<Index>();
      }
    }
    const Index count = std::ssize(chosen) / 3;
    return {Value(window_state_type,
                  {{"shapes", Tensor::of(std::move(chosen), {count, 3})}, {"channels", depth}}),
            Miner(count, total, mining.options()).pass()};
  }

  Fit update(const Round& round) const override {
    if (templates.empty()) return choose_templates(round);
    Fit fit =
        miner().update(round, round.number - 2, window_state_type,
                       {{"shapes", round.state["shapes"]}, {"channels", round.state["channels"]}});
    warn_of_unlearnt_classes(round);
    return fit;
  }

  void restore(const Value& state) override {
    channels = state["channels"].value<Index>();
    const std::vector<LinearModel> models = Miner::models_in(state);
    for (const auto& [label, shape] : shapes_in(state)) {
      const std::size_t i = templates.size();
      Template& each = templates.emplace_back(Template{label, shape});
      if (models.empty()) continue;
      each.weights = models.at(i).weights.reshaped({shape.rows, shape.cols, channels});
      each.filter.emplace(each.weights, 0);
      each.bias = models[i].bias;
    }
  }

  void process(Item& item) const override {
    const WindowScan scan = scan_of(item);
    std::vector<ScoredBox> found;
    for (const Template& each : templates) {
      if (!each.filter) throw Error("its state has no weights");
      const auto places = scan.places(each.shape);
      const std::vector<float> scores = scan.scores(places, *each.filter, each.bias);
      WindowScan::for_each(
          places, [&](Index key) { return scores[key] >= *floor; },
          [&](Index key, const Box& box) { found.push_back({box, each.label, scores[key]}); });
    }
    item.set(boxes, detections_of(best_of_each_class(std::move(found), *max_boxes), scan.frame(),
                                  INT32_MAX));
  }

  Report illustrate(const Item& item) const override {
    Report report;
    for (const Template& each : templates) {
      if (each.label < 0 || each.label >= std::ssize(item.classes())) continue;
      const Vectors flat = Vectors::flattened(each.weights);
      add_weight_pictures(report, "templates",
                          std::array<std::string, 1>{item.classes()[each.label]}, flat.matrix(),
                          flat.layout);
    }
    return report;
  }

  std::vector<Template> templates;
  Index channels = 0;
};

FOVEA_NODE(SlidingWindow);

}  // namespace
}  // namespace fovea
