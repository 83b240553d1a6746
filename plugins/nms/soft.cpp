#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "common/suppression.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Soft : Transform {
  static constexpr About about{"nms.soft",
                               "Lowers the scores of boxes that a better box of their class "
                               "overlaps, in place of dropping them."};

  Input<Boxes> input{this, "boxes", "With scores of any sign."};
  Output<Boxes> output{this, "boxes", "By falling score."};
  Param<std::string> decay{this, "decay", "gaussian", "exp(-IoU^2 / sigma), or 1 - IoU.",
                           one_of({"gaussian", "linear"})};
  Param<double> sigma{this, "sigma", 0.5, "For the Gaussian decay.", {1e-6, 100}};
  Param<double> overlap{
      this, "overlap", 0.3, "For the linear decay: it starts above this IoU.", {0, 1}};
  Param<double> floor{this,
                      "floor",
                      0,
                      "Scores decay towards this, or towards the least score if that is lower. Use "
                      "-1 for SVM margins.",
                      {-1e9, 1e9}};
  Param<int> max_boxes{this, "max_boxes", 300, "Keep at most this many.", {.min = 1}};

  void process(Item& item) const override {
    Boxes boxes = item[input];
    std::vector<float> scores = scores_of(boxes);
    auto least = static_cast<float>(*floor);
    for (const float score : scores) least = std::min(least, std::nextafter(score, -INFINITY));
    const std::vector<Index> kept = soft_nms(boxes_of(boxes.regions), scores, classes_of(boxes),
                                             {*decay == "gaussian", static_cast<float>(*sigma),
                                              static_cast<float>(*overlap), least, *max_boxes});
    boxes.scores = Tensor::of(std::move(scores));
    boxes.exact = {};
    item.set(output, boxes.select(kept));
  }
};

FOVEA_NODE(Soft);

}  // namespace
}  // namespace fovea
