#include <string>
#include <vector>

#include "common/suppression.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Greedy : Transform {
  static constexpr About about{"nms.greedy",
                               "Keeps each box that no better box overlaps too much."};

  Input<Boxes> input{this, "boxes", "With scores of any sign."};
  Output<Boxes> output{this, "boxes", "By falling score."};
  Param<double> overlap{
      this, "overlap", 0.3, "A box with more overlap than this is dropped.", {0, 1}};
  Param<std::string> measure{this, "measure", "iou",
                             "Intersection over union, or over the smaller box.",
                             one_of({"iou", "smaller"})};
  Param<bool> per_class{this, "per_class", true, "Whether only boxes of one class compete."};
  Param<int> max_boxes{this, "max_boxes", 1000, "Keep at most this many.", {.min = 1}};

  void process(Item& item) const override {
    const Boxes boxes = item[input];
    item.set(output, boxes.select(
                         greedy_nms(boxes_of(boxes.regions), scores_of(boxes),
                                    *per_class ? classes_of(boxes) : std::vector<int>(boxes.size()),
                                    *measure == "iou" ? Overlap::iou : Overlap::share_of_smaller,
                                    static_cast<float>(*overlap), *max_boxes)));
  }
};

FOVEA_NODE(Greedy);

}  // namespace
}  // namespace fovea
