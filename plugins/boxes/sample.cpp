#include <algorithm>
#include <vector>

#include "common/box.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Sample : Transform {
  static constexpr About about{
      "boxes.sample",
      "Picks boxes to train on: the truth, proposals on objects, and a random share of the others. "
      "Put it in their place with 'fit: {rewire: ...}'."};

  Input<Boxes> proposals{this, "boxes", "Proposals."};
  Input<Boxes> truth{this, "truth", "The objects."};
  Output<Boxes> sample{this, "boxes", "The truth first, then positives, then negatives."};
  Param<double> overlap{
      this, "overlap", 0.5, "From this IoU with an object, a proposal is a positive.", {0.01, 1}};
  Param<int> positives{
      this, "positives", 64, "The most for an image, beside the truth.", {.min = 0}};
  Param<int> negatives{this, "negatives", 128, "The most for an image.", {.min = 0}};
  Param<bool> add_truth{this, "add_truth", true, "Whether the true boxes are included."};

  void process(Item& item) const override {
    const Regions regions = item[proposals].regions;
    const std::vector<TruthBox> objects = truth_in(item[truth], regions.frame);
    std::vector<Box> shuffled = boxes_of(regions);
    Random(item.seed()).shuffle(shuffled);
    const auto split = std::stable_partition(shuffled.begin(), shuffled.end(), [&](const Box& box) {
      return match_truth(box, objects).overlap >= *overlap;
    });
    std::vector<Box> chosen;
    for (const TruthBox& object : objects) {
      if (*add_truth && object.usable) chosen.push_back(object.box);
    }
    chosen.insert(chosen.end(), shuffled.begin(),
                  shuffled.begin() + std::min<Index>(*positives, split - shuffled.begin()));
    chosen.insert(chosen.end(), split, split + std::min<Index>(*negatives, shuffled.end() - split));
    item.set(sample, {regions_of(chosen, regions.frame)});
  }
};

FOVEA_NODE(Sample);

}  // namespace
}  // namespace fovea
