#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "common/products.hpp"
#include "common/ranking.hpp"
#include "fovea/opencv.hpp"
#include "fovea/plugin.hpp"
#include "inspection/good_class.hpp"
#include "inspection/heat_map.hpp"

namespace fovea {
namespace {

/// With no defect to go by, the limit lies this far above the worst good part.
constexpr float safety = 1.3F;
constexpr float least_limit = 1;

float worst_of(const Scores& tiles) {
  float worst = 0;
  for (const float score : tiles.rows.values<float>()) worst = std::max(worst, score);
  return worst;
}

struct Verdict : Estimator {
  static constexpr About about{"inspect.verdict",
                               "Judges a part by its worst tile. The limit lies above all good "
                               "parts or, if there are defective ones to learn from, where it best "
                               "tells the two apart. Give it 'fit: {hold_out: 0.3}'."};

  Input<Scores> input{this, "scores", "Of the tiles; higher is worse."};
  FitInput<Labels> labels{this, "labels", "The image's class."};
  Output<Scores> verdict{
      this, "scores",
      "Good scores 1 less the worst tile's share of the limit, and a defect the opposite. Unless "
      "exactly one other class was trained on, the answer is 'defect'."};
  Output<Scores> tiles{this, "tiles", "Each tile's score as a share of the limit."};
  GoodClass good{this};

  Rows collect(const Item& item) const override {
    return {{"worst", Tensor::scalar(worst_of(item[input]))},
            {"is_defect", Tensor::scalar(good.has(item[labels], item) ? 0 : 1)}};
  }

  Fit update(const Round& round) const override {
    std::vector<std::pair<float, bool>> scored;
    std::array<double, 2> totals{};
    float worst_good = 0;
    for (Index i = 0; i < round.rows["worst"].rows(); ++i) {
      const auto [worst, is_defect] = scored.emplace_back(
          round.rows["worst"].values<float>()[i], round.rows["is_defect"].values<int>()[i] != 0);
      ++totals[is_defect ? 1 : 0];
      if (!is_defect) worst_good = std::max(worst_good, worst);
    }
    if (totals[0] == 0)
      throw Error("no good part is left to set the limit by; add images of good parts");
    double found = safety * worst_good;
    if (totals[1] > 0) {
      const Roc roc = Roc::of(scored, totals[1], totals[0]);
      const auto best = std::max_element(roc.points().begin(), roc.points().end() - 1,
                                         [](const auto& a, const auto& b) {
                                           return a.hits - a.false_alarms < b.hits - b.false_alarms;
                                         });
      // Defects that were seen may be far worse than some to come, so they only ever lower the
      // limit.
      found = std::min(found, (best[0].threshold + best[1].threshold) / 2);
    }
    return {Value("inspect.verdict/1",
                  {{"limit", Tensor::scalar(std::max(static_cast<float>(found), least_limit))},
                   {"good", Tensor::of<int>({good.in(round)})},
                   {"classes", Array<std::uint8_t>({std::ssize(round.classes())}, 0).freeze()}})};
  }

  void restore(const Value& state) override {
    limit = state["limit"].value<float>();
    if (!(limit >= least_limit)) throw Error("its limit is below 1");
    class_count = state["classes"].size();
    good_class = expect_indices(state, "good", 1, class_count).value<int>();
  }

  void process(Item& item) const override {
    constexpr float never = -1e9F;
    const Scores given = item[input];
    const float excess = worst_of(given) / limit - 1;
    std::vector<float> all(class_count, class_count == 2 ? excess : never);
    all[good_class] = -excess;
    Scores judged;
    judged.rows = Tensor::of(std::move(all), {1, class_count});
    judged.rest = Tensor::of<float>({excess});
    judged.rest_name = "defect";
    item.set(verdict, judged);
    Array<float> shares(given.rows.shape(), 0);
    add_scaled(1 / limit, given.rows.values<float>(), shares.values());
    item.set(tiles, {std::move(shares).freeze(), given.regions});
  }

  Report illustrate(const Item& item) const override {
    const Scores given = item[input];
    const Frame& full = given.regions.frame;
    const double scale = 400 / std::max({full.width, full.height, 1.0});
    cv::Mat canvas(std::max(1, cvRound(scale * full.height)),
                   std::max(1, cvRound(scale * full.width)), CV_8UC3, cv::Scalar::all(60));
    paint_heat(canvas, full.resized(canvas.cols, canvas.rows), given, limit);
    return {{},
            {{"limit", {"worst tile"}, {"limit"}, Tensor::of<double>({limit}, {1, 1})}},
            {{"heat_map", message("worst tile ", worst_of(given)), as_tensor(canvas)}}};
  }

  float limit = 0;
  Index class_count = 0;
  int good_class = 0;
};

FOVEA_NODE(Verdict);

}  // namespace
}  // namespace fovea
