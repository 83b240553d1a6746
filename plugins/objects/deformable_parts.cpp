#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "common/mining_params.hpp"
#include "common/part_scan.hpp"
#include "common/weight_pictures.hpp"
#include "common/window_examples.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr const char* parts_state_type = "objects.deformable_parts/1";
/// The passes: box sizes; roots from the best overlaps; latent roots; then roots and parts.
constexpr int first_root_pass = 2;
constexpr int last_root_pass = 4;
constexpr double root_overhang = 0.25;
constexpr double root_max_negative_iou = 0.3;

enum class Negatives { none, random, hardest };

struct DeformableParts : Estimator {
  static constexpr About about{
      "objects.deformable_parts",
      "Deformable part models (Felzenszwalb et al., 2010): for each class a mixture of mirrored "
      "pairs of templates, each with movable parts at twice its resolution. It learns by latent "
      "SVM with hard-negative mining."};

  Input<Maps> cells{
      this, "cells",
      "From descriptor.hog_cells. The first octave serves the parts alone, so enlarge the image."};
  FitInput<Boxes> truth{this, "truth", "Every object of the classes must be marked."};
  Output<Boxes> boxes{this, "boxes", "Scored roots, before suppression. Scores are SVM margins."};
  MiningParams mining{this, 0.0005, 2000, 8};
  Param<int> shapes{this, "shapes", 3, "The most mirrored pairs for a class.", {1, 8}};
  Param<int> parts{this, "parts", 8, "Of each template.", {1, 16}};
  Param<int> max_cells{this, "max_cells", 80, "About the most cells in a root.", {16, 1024}};
  Param<double> stiffness{this,
                          "stiffness",
                          0.04,
                          "A part's move costs at least this times its square, in its own cells.",
                          {0, 10}};
  Param<int> images{this,
                    "images",
                    250,
                    "About this many images give each class negatives in a pass.",
                    {.min = 1}};
  Param<double> floor{this, "floor", -1.3, "Drop windows that score less.", {-1e6, 1e6}};
  Param<int> max_boxes{
      this, "max_boxes", 2000, "Give at most this many windows of a class.", {.min = 1}};

  /// A positive also stands for its mirror image, and has twice the weight, as in the paper's code.
  Miner miner_for(const std::vector<PartLayout>& all) const {
    MiningOptions options = mining.options();
    options.most_examples = 2500;
    options.positive_weight = 4;
    options.byte_step = 1.0F / 64;
    Index total = 0;
    for (const PartLayout& layout : all) total += layout.length();
    return {std::ssize(all), total, options};
  }

  PartScan scan_of(const Item& item) const {
    Index longest = 0;
    for (const PartLayout& layout : layouts)
      longest = std::max({longest, layout.shape.rows, layout.shape.cols});
    return {item[cells], root_overhang, longest};
  }

  static std::vector<PartScan::Places> places_of(const PartScan& scan, const PartMixture& mixture) {
    std::vector<PartScan::Places> places;
    places.reserve(mixture.sides.size());
    for (const PartSide& side : mixture.sides)
      places.push_back(scan.roots().places(side.layout.shape));
    return places;
  }

  /// Sides 2i and 2i + 1 belong to one model, in which a key's last bit tells them apart.
  void offer(const PartScan& scan, const PartMixture& mixture, Index first_model, Negatives wanted,
             WindowExamples examples, Rows& rows) const {
    std::vector<PartScan::Places> places = places_of(scan, mixture);
    for (PartScan::Places& own : places)
      std::erase_if(own, [&](const auto& level) {
        return wanted == Negatives::none &&
               !examples.could_be_positive(mixture.label, level.first_box);
      });
    const auto scores = scan.scores(mixture, places);
    std::vector<std::vector<Miner::Candidate>> negatives(places.size() / 2);
    for (Index s = 0; s < std::ssize(places); ++s) {
      auto found = examples.sort(s, mixture.label, places[s], scores[s],
                                 wanted == Negatives::hardest ? Miner::margin : INFINITY);
      if (wanted == Negatives::random)
        found = WindowExamples(examples).sort(s, mixture.label, places[s], {}, 0);
      for (const auto& [score, key] : found) negatives[s / 2].push_back({score, 2 * key + s % 2});
    }
    const Miner miner = miner_for(layouts);
    for (Index pair = 0; pair < std::ssize(negatives); ++pair) {
      std::vector<Index> positives;
      for (const Index side : {0, 1}) {
        for (const Index key : examples.positives(2 * pair + side))
          positives.push_back(2 * key + side);
      }
      miner.offer(rows, first_model + pair, layouts[first_model + pair].length(), positives,
                  std::move(negatives[pair]), [&](Index key, float* out) {
                    scan.copy(mixture.sides[2 * pair + key % 2], places[2 * pair], key / 2, out);
                  });
    }
  }

  Rows collect(const Item& item) const override {
    const PartScan scan = scan_of(item);
    if (layouts.empty())
      return {box_sizes(item[truth], scan.roots().frame()), {"images", Tensor::scalar(1)}};
    Random random(item.seed());
    Rows rows;
    Index first_model = 0;
    for (const PartMixture& mixture : mixtures) {
      const bool mines = random.below(training_images) < *images;
      const bool is_random = starts_afresh && random.below(2) == 0;
      const Negatives wanted = is_random ? Negatives::random : Negatives::hardest;
      offer(scan, mixture, first_model, mines ? wanted : Negatives::none,
            {item[truth], scan.roots().frame(), root_max_negative_iou, random.next()}, rows);
      first_model += std::ssize(mixture.sides) / 2;
    }
    return rows;
  }

  Fit choose_roots(const Round& round) const {
    const std::vector<std::vector<Point>> sizes = sizes_by_class(round);
    std::vector<Index> table;
    std::vector<PartLayout> chosen;
    for (Index c = 0; c < std::ssize(sizes); ++c) {
      for (const WindowShape& shape :
           choose_shapes(sizes[c], {*shapes, 1.0 * *max_cells, 0.6 * *max_cells, 1.4})) {
        table.insert(table.end(), {c, shape.rows, shape.cols});
        chosen.push_back({shape});
      }
    }
    return {
        Value(parts_state_type, {{"shapes", Tensor::of(std::move(table), {std::ssize(chosen), 3})},
                                 {"images", Tensor::scalar(round.rows["images"].rows())}}),
        miner_for(chosen).pass()};
  }

  Round with_positives_facing_one_way(Round round) const {
    const Miner miner = miner_for(layouts);
    std::vector<Field> columns = round.rows.fields();
    for (Index model = 0; model < std::ssize(layouts); ++model) {
      for (auto& [name, rows] : columns) {
        if (name == Miner::positives_column(model))
          rows = miner.packed(facing_one_way(miner.unpacked(rows), layouts[model].shape));
      }
    }
    round.rows = Rows(std::move(columns)).value();
    return round;
  }

  /// The examples grow longer, so those that were kept are dropped.
  Fit grow_parts(std::vector<Field> state) const {
    std::vector<PartLayout> grown = layouts;
    std::vector<Index> anchors;
    for (std::size_t model = 0; model < grown.size(); ++model) {
      state[model].tensor = add_parts(grown[model], state[model].tensor, *parts);
      for (const Anchor& anchor : grown[model].anchors)
        anchors.insert(anchors.end(), {anchor.y, anchor.x});
    }
    state.push_back({"anchors", Tensor::of(std::move(anchors), {std::ssize(grown), *parts, 2})});
    state.push_back({"afresh", Tensor::scalar(1)});
    return {Value(parts_state_type, std::move(state)), miner_for(grown).pass()};
  }

  Fit update(const Round& round) const override {
    if (layouts.empty()) return choose_roots(round);
    warn_of_unlearnt_classes(round);
    const Miner miner = miner_for(layouts);
    const Miner::Step step =
        miner.step(round.number == first_root_pass ? with_positives_facing_one_way(round) : round);
    std::vector<Field> state = step.models;
    for (std::size_t model = 0; model < layouts.size(); ++model)
      state[model].tensor =
          with_stiff_parts(layouts[model], state[model].tensor, static_cast<float>(*stiffness));
    for (const char* name : {"shapes", "images", "anchors"})
      state.push_back({name, round.state.find(name)});
    if (round.number == last_root_pass) return grow_parts(std::move(state));
    const int mining_round = round.number - last_root_pass - 1;
    if (mining_round < 0 || (step.learning && mining_round < *mining.rounds))
      return {Value(parts_state_type, std::move(state)), miner.pass(), step.working};
    round.conclude(!step.learning, message("mining round ", mining_round));
    return {Value(parts_state_type, std::move(state))};
  }

  static std::vector<Anchor> anchors_in(const Value& state, Index model, const WindowShape& shape) {
    if (!state.find("anchors")) return {};
    const auto own = expect(state, "anchors", {DType::i64}, {any_size, any_size, 2})
                         .slice(model, 1)
                         .values<Index>();
    std::vector<Anchor> anchors;
    for (std::size_t i = 0; i < own.size(); ++i) {
      const Index side = i % 2 == 0 ? shape.rows : shape.cols;
      if (own[i] < PartLayout::least_anchor(side) || own[i] > PartLayout::most_anchor(side))
        throw Error("a part lies outside its root");
      if (i % 2 == 1) anchors.push_back({own[i - 1], own[i]});
    }
    return anchors;
  }

  void restore(const Value& state) override {
    training_images = std::max<Index>(1, state["images"].value<Index>());
    models = Miner::models_in(state);
    starts_afresh = static_cast<bool>(state.find("afresh"));
    const auto table = shapes_in(state);
    std::vector<PartSide> sides;
    for (Index i = 0; i < std::ssize(table); ++i) {
      const auto& [label, shape] = table[i];
      layouts.push_back({shape, anchors_in(state, i, shape)});
      for (const bool mirrored : {false, true})
        sides.emplace_back(layouts.back(),
                           models.empty() ? std::nullopt : std::optional(models.at(i)), mirrored);
      if (i + 1 == std::ssize(table) || table[i + 1].first != label)
        mixtures.emplace_back(label, std::exchange(sides, {}));
    }
  }

  void process(Item& item) const override {
    if (models.empty()) throw Error("its state has no weights");
    const PartScan scan = scan_of(item);
    std::vector<std::vector<ScoredBox>> by_class(mixtures.size());
    item.parallel_for(std::ssize(mixtures), [&](Index c) {
      const auto places = places_of(scan, mixtures[c]);
      const auto scores = scan.scores(mixtures[c], places);
      for (std::size_t s = 0; s < places.size(); ++s) {
        WindowPlaces::for_each(
            places[s], [&](Index key) { return scores[s][key] >= *floor; },
            [&](Index key, const Box& box) {
              by_class[c].push_back({box, mixtures[c].label, scores[s][key]});
            });
      }
    });
    std::vector<ScoredBox> found;
    for (const auto& own : by_class) found.insert(found.end(), own.begin(), own.end());
    item.set(boxes, detections_of(best_of_each_class(std::move(found), *max_boxes),
                                  scan.roots().frame(), INT32_MAX));
  }

  /// The parts at rest. Where they overlap, the stronger weight shows.
  static Tensor parts_at_rest(const PartLayout& layout, std::span<const float> weights) {
    const Index top = PartLayout::least_anchor(layout.shape.rows);
    const Index left = PartLayout::least_anchor(layout.shape.cols);
    Array<float> canvas(
        {2 * (layout.shape.rows - top), 2 * (layout.shape.cols - left), hog_channels}, 0);
    for (Index part = 0; part < std::ssize(layout.anchors); ++part) {
      for (Index i = 0; i < part_length; ++i) {
        const auto [y, along] = std::div(i, part_side * hog_channels);
        float& shown = canvas.matrix()(layout.anchors[part].y - top + y,
                                       (layout.anchors[part].x - left) * hog_channels + along);
        shown = std::max(shown, weights[layout.part_start(part) + i]);
      }
    }
    return std::move(canvas).freeze();
  }

  Report illustrate(const Item& item) const override {
    Report report;
    std::size_t model = 0;
    for (const PartMixture& mixture : mixtures) {
      for (std::size_t s = 0; s < mixture.sides.size(); s += 2, ++model) {
        if (mixture.label < 0 || mixture.label >= std::ssize(item.classes())) continue;
        const PartLayout& layout = layouts[model];
        const Tensor& weights = models.at(model).weights;
        const Tensor root = weights.slice(0, layout.root_length())
                                .reshaped({layout.shape.rows, layout.shape.cols, hog_channels});
        for (const auto& [name, grid] :
             {std::pair("roots", root),
              std::pair("parts", parts_at_rest(layout, weights.values<float>()))}) {
          const Vectors flat = Vectors::flattened(grid);
          add_weight_pictures(report, name,
                              std::array<std::string, 1>{item.classes()[mixture.label]},
                              flat.matrix(), flat.layout);
        }
      }
    }
    return report;
  }

  std::vector<PartLayout> layouts;
  std::vector<LinearModel> models;
  std::vector<PartMixture> mixtures;
  Index training_images = 1;
  /// The parts are new, so half of the negatives are random ones, which the miner always keeps.
  bool starts_afresh = false;
};

FOVEA_NODE(DeformableParts);

}  // namespace
}  // namespace fovea
