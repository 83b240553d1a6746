#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "common/box.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// After Gidaris and Komodakis (2015). Weights are exponential, so scores may have any sign.
Boxes vote(Boxes kept, const Boxes& all, float least_overlap, float sharpness) {
  const std::vector<Box> voters = boxes_of(all.regions.in_frame(kept.regions.frame));
  const std::vector<int> voter_classes = classes_of(all);
  const std::vector<float> voter_scores = scores_of(all);
  const std::vector<int> classes = classes_of(kept);
  const std::vector<float> scores = scores_of(kept);
  std::vector<Box> boxes = boxes_of(kept.regions);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    Box sum;
    float total = 0;
    for (std::size_t j = 0; j < voters.size(); ++j) {
      if (voter_classes[j] != classes[i] || iou(boxes[i], voters[j]) < least_overlap) continue;
      const float weight = std::exp(sharpness * std::min(0.0F, voter_scores[j] - scores[i]));
      sum = {sum.x1 + weight * voters[j].x1, sum.y1 + weight * voters[j].y1,
             sum.x2 + weight * voters[j].x2, sum.y2 + weight * voters[j].y2};
      total += weight;
    }
    if (total > 0) boxes[i] = {sum.x1 / total, sum.y1 / total, sum.x2 / total, sum.y2 / total};
  }
  kept.regions = regions_of(boxes, kept.regions.frame);
  kept.exact = {};
  return kept;
}

struct Vote : Transform {
  static constexpr About about{
      "nms.vote", "Moves each kept box to the weighted mean of the boxes of its class around it."};

  Input<Boxes> kept{this, "boxes", "After suppression."};
  Input<Boxes> voters{this, "voters", "Before suppression."};
  Output<Boxes> output{this, "boxes", "With their scores unchanged."};
  Param<double> overlap{this, "overlap", 0.5, "The least IoU of a voter.", {0.01, 1}};
  Param<double> sharpness{
      this, "sharpness", 2, "A voter that scores d less weighs exp(-sharpness * d).", {0, 1000}};

  void process(Item& item) const override {
    item.set(output, vote(item[kept], item[voters], static_cast<float>(*overlap),
                          static_cast<float>(*sharpness)));
  }
};

FOVEA_NODE(Vote);

}  // namespace
}  // namespace fovea
