#include <utility>
#include <vector>

#include "common/box.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct FromScores : Transform {
  static constexpr About about{"boxes.from_scores",
                               "Turns a classifier's scores for regions into detections."};

  Input<Scores> scores{this, "scores", "A row for each box."};
  Output<Boxes> boxes{this, "boxes",
                      "One for each box and class that scores enough, before suppression."};
  Param<double> floor{this, "floor", -1, "Drop scores that are not above this.", {-1e9, 1e9}};
  Param<int> max_boxes{this, "max_boxes", 5000, "Give at most this many.", {.min = 1}};

  void process(Item& item) const override {
    const Scores given = item[scores];
    const std::vector<Box> regions = boxes_of(given.regions);
    const auto matrix = given.matrix();
    std::vector<ScoredBox> found;
    for (int row = 0; row < matrix.rows; ++row) {
      for (int c = 0; c < matrix.cols; ++c) {
        if (matrix(row, c) > *floor) found.push_back({regions[row], c, matrix(row, c), row});
      }
    }
    item.set(boxes, detections_of(std::move(found), given.regions.frame, *max_boxes));
  }
};

FOVEA_NODE(FromScores);

}  // namespace
}  // namespace fovea
