#include <climits>
#include <cstddef>
#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "fovea/opencv.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// The template's 64 x 128 window has background around the person, who fills about 40 x 100.
Box person_in(const cv::Rect2f& window) {
  const float side = window.width * 12 / 64;
  const float top = window.height * 14 / 128;
  return {window.x + side, window.y + top, window.br().x - side, window.br().y - top};
}

struct People : Transform {
  static constexpr About about{
      "objects.people",
      "Upright, whole people at least 100 pixels high, by OpenCV's pretrained HOG template (Dalal "
      "and Triggs, 2005). It needs no training."};

  Input<Image> image{this, "image", "Grey or colour."};
  Output<Boxes> boxes{this, "boxes",
                      "Scored windows of the graph's first class, before suppression."};
  Param<double> scale_step{
      this, "scale_step", 1.08, "The ratio between sizes searched.", {1.01, 2}};
  Param<double> floor{this, "floor", -0.3, "Drop windows that score less.", {-10, 10}};

  void prepare() override { hog.setSVMDetector(cv::HOGDescriptor::getDefaultPeopleDetector()); }

  void process(Item& item) const override {
    const Image given = item[image];
    cv::Mat bytes;
    as_mat(given.pixels).convertTo(bytes, CV_8U, 255 / given.white());
    std::vector<ScoredBox> found;
    // Level by level, since detectMultiScale's order depends on its threads.
    for (double scale = 1;
         bytes.cols >= scale * hog.winSize.width && bytes.rows >= scale * hog.winSize.height;
         scale *= *scale_step) {
      cv::Mat level;
      cv::resize(bytes, level, {cvRound(bytes.cols / scale), cvRound(bytes.rows / scale)}, 0, 0,
                 cv::INTER_LINEAR);
      std::vector<cv::Point> corners;
      std::vector<double> scores;
      hog.detect(level, corners, scores, *floor, {8, 8}, {16, 16});
      for (std::size_t i = 0; i < corners.size(); ++i) {
        const auto factor = static_cast<float>(scale);
        found.push_back(
            {person_in({cv::Point2f(corners[i]) * factor, cv::Size2f(hog.winSize) * factor}), 0,
             static_cast<float>(scores[i])});
      }
    }
    item.set(boxes, detections_of(std::move(found), given.frame, INT_MAX));
  }

  cv::HOGDescriptor hog;
};

FOVEA_NODE(People);

}  // namespace
}  // namespace fovea
