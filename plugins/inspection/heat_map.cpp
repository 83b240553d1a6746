#include "inspection/heat_map.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "common/box.hpp"
#include "common/pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {

void paint_heat(cv::Mat& canvas, const Frame& frame, const Scores& scores, float limit) {
  if (scores.rows.cols() == 0) return;
  const std::vector<Box> boxes = boxes_of(scores.regions.in_frame(frame));
  cv::Mat1f heat = cv::Mat1f::zeros(canvas.size());
  for (Index i = 0; i < std::ssize(boxes); ++i) {
    const float own = std::min(2 * scores.matrix()(i, 0) / limit - 1, 1.0F);
    if (!(own > 0)) continue;
    // At least a few pixels, so that a small defect shows in a shrunken picture.
    const Box box =
        Box{boxes[i].x1 - 2, boxes[i].y1 - 2, boxes[i].x2 + 2, boxes[i].y2 + 2}.clipped(frame);
    cv::Mat1f part = heat(cv::Rect(cv::Point(cvFloor(box.x1), cvFloor(box.y1)),
                                   cv::Point(cvFloor(box.x2), cvFloor(box.y2))));
    for (float& value : part) value = std::max(value, own);
  }
  auto* pixel = canvas.ptr<cv::Vec3b>();
  for (const float value : heat) {
    if (value > 0)
      *pixel = cv::Vec3f(*pixel) * (1 - 0.7F * value) +
               cv::Vec3f(0, value < 1 ? 220 : 0, 255) * (0.7F * value);
    ++pixel;
  }
}

namespace {

struct HeatMap : Transform {
  static constexpr About about{
      "inspect.heat_map",
      "Paints tiles red from a score of 1, and ever fainter yellow down to 0.5."};

  Input<Image> image{this, "image", "At any scale."};
  Input<Scores> tiles{this, "tiles", "From inspect.verdict."};
  Output<Image> picture{this, "image", "8-bit BGR."};

  void process(Item& item) const override {
    const Image given = item[image];
    cv::Mat canvas = bgr_bytes(given);
    paint_heat(canvas, given.frame, item[tiles], 1);
    item.set(picture, {as_tensor(canvas), given.frame});
  }
};

FOVEA_NODE(HeatMap);

}  // namespace
}  // namespace fovea
