#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Label : Transform {
  static constexpr About about{
      "boxes.label",
      "Labels boxes by their overlap with the truth, to train a classifier on regions."};

  Input<Boxes> boxes{this, "boxes", "Proposals."};
  Input<Boxes> truth{this, "truth", "The objects."};
  Output<Labels> labels{this, "labels",
                        "For each box: a class, background, or ignored when in between."};
  Param<double> positive{
      this, "positive", 0.6, "From this IoU, a box has the object's class.", {0.01, 1}};
  Param<double> negative{
      this, "negative", 0.3, "Below this IoU with every object, it is background.", {0, 1}};

  void prepare() override {
    if (*negative > *positive) throw Error("'negative' must not exceed 'positive'");
  }

  void process(Item& item) const override {
    const Regions regions = item[boxes].regions;
    const std::vector<TruthBox> objects = truth_in(item[truth], regions.frame);
    std::vector<int> classes;
    std::vector<std::uint8_t> ignored;
    for (const Box& box : boxes_of(regions)) {
      const TruthMatch match = match_truth(box, objects);
      classes.push_back(match.overlap >= *positive ? match.best->label : -1);
      ignored.push_back(
          classes.back() < 0 && std::max(match.overlap, match.unusable_overlap) >= *negative ? 1
                                                                                             : 0);
    }
    const Index count = std::ssize(classes);
    item.set(labels, {Tensor::of(std::move(classes), {count, 1}), Array<float>({count}, 1).freeze(),
                      Tensor::of(std::move(ignored)), regions});
  }
};

FOVEA_NODE(Label);

}  // namespace
}  // namespace fovea
