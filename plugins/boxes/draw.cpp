#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "common/box.hpp"
#include "common/pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// Dark enough for white letters, and far from the colours of neighbouring classes.
cv::Scalar colour_of(int label) {
  cv::Mat3b colour(1, 1, cv::Vec3b((label * 69 + 60) % 180, 230, 170));
  cv::cvtColor(colour, colour, cv::COLOR_HSV2BGR);
  return colour(0, 0);
}

std::vector<cv::Point> outline_in(const Frame& frame, std::span<const float> outline) {
  std::vector<cv::Point> corners;
  for (std::size_t i = 0; i < outline.size(); i += 2) {
    const Point corner = frame.from_original({outline[i], outline[i + 1]});
    corners.emplace_back(cvRound(corner.x), cvRound(corner.y));
  }
  return corners;
}

struct Draw : Transform {
  static constexpr About about{"boxes.draw",
                               "Draws the reported boxes or outlines on the image, with their "
                               "classes (in ASCII) and scores."};

  Input<Image> image{this, "image", "At any scale."};
  Input<Boxes> boxes{this, "boxes", "Best first."};
  Output<Image> picture{this, "image", "8-bit BGR."};
  Param<int> max_boxes{this, "max_boxes", 500, "Draw at most this many.", {.min = 0}};

  void process(Item& item) const override {
    const Image given = item[image];
    const Boxes found = item[boxes];
    const std::vector<Box> corners = boxes_of(found.regions.in_frame(given.frame));
    const std::vector<int> classes = classes_of(found);
    const std::vector<float> scores = scores_of(found);
    std::vector<Index> shown;
    for (Index i = 0; i < found.size() && std::ssize(shown) < *max_boxes; ++i) {
      if (!found.has_flag(i, Boxes::below_threshold)) shown.push_back(i);
    }
    cv::Mat canvas = bgr_bytes(given);
    const double scale = std::max(0.35, std::sqrt(canvas.total()) / 1400);
    std::reverse(shown.begin(), shown.end());  // so that the best lie on top
    for (const Index i : shown) {
      const Box box = corners[i].clipped(given.frame);
      const cv::Rect area(cv::Point(cvRound(box.x1), cvRound(box.y1)),
                          cv::Point(cvRound(box.x2), cvRound(box.y2)));
      if (found.outlines)
        cv::polylines(canvas, outline_in(given.frame, found.outlines.matrix<float>().row(i)), true,
                      colour_of(classes[i]), cvRound(4 * scale), cv::LINE_AA);
      else
        cv::rectangle(canvas, area, colour_of(classes[i]), cvRound(4 * scale));
      if (!found.classes || static_cast<std::size_t>(classes[i]) >= item.classes().size()) continue;
      const std::string caption =
          item.classes()[classes[i]] + (found.scores ? cv::format(" %.2f", scores[i]) : "");
      draw_caption(canvas, caption, area.tl(), scale, colour_of(classes[i]));
    }
    item.set(picture, {as_tensor(canvas), given.frame});
  }
};

FOVEA_NODE(Draw);

}  // namespace
}  // namespace fovea
