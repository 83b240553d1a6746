#include <algorithm>
#include <climits>
#include <cstddef>
#include <filesystem>
#include <mutex>
#include <opencv2/objdetect.hpp>
#include <tuple>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "common/pictures.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

struct Faces : Transform {
  static constexpr About about{"objects.faces",
                               "Upright faces from the front, by OpenCV's pretrained cascade "
                               "(Lienhart and Maydt, 2002). It needs no training."};

  Input<Image> image{this, "image", "Colour is turned to grey."};
  Output<Boxes> boxes{this, "boxes",
                      "Of the graph's first class. A score is the number of windows that agree."};
  Param<double> scale_step{this, "scale_step", 1.1, "The ratio between sizes searched.", {1.01, 2}};
  Param<int> min_side{
      this, "min_side", 24, "The side of the smallest face, in pixels.", {20, 100'000}};

  void prepare() override {
    if (!std::filesystem::exists(FACE_CASCADE))
      throw Error("OpenCV's face cascade is not at " FACE_CASCADE
                  ". Install the package opencv-data");
  }

  /// A classifier holds the image that it works on, so each call borrows one.
  cv::CascadeClassifier borrow() const {
    std::unique_lock lock(mutex);
    if (idle.empty()) {
      lock.unlock();
      return {FACE_CASCADE};
    }
    const cv::CascadeClassifier last = idle.back();
    idle.pop_back();
    return last;
  }

  void process(Item& item) const override {
    const Image given = item[image];
    std::vector<cv::Rect> faces;
    std::vector<int> votes;
    cv::CascadeClassifier cascade = borrow();
    cascade.detectMultiScale(grey_bytes(given), faces, votes, *scale_step, 1, 0,
                             {*min_side, *min_side});
    std::vector<ScoredBox> found;
    for (std::size_t i = 0; i < faces.size(); ++i) {
      const cv::Rect2f face = faces[i];
      found.push_back(
          {{face.x, face.y, face.br().x, face.br().y}, 0, static_cast<float>(votes[i])});
    }
    // OpenCV's order can follow its threads.
    std::sort(found.begin(), found.end(), [](const ScoredBox& a, const ScoredBox& b) {
      return std::tie(a.box.y1, a.box.x1, a.box.x2) < std::tie(b.box.y1, b.box.x1, b.box.x2);
    });
    item.set(boxes, detections_of(std::move(found), given.frame, INT_MAX));
    const std::scoped_lock lock(mutex);
    idle.push_back(cascade);
  }

  mutable std::mutex mutex;
  mutable std::vector<cv::CascadeClassifier> idle;
};

FOVEA_NODE(Faces);

}  // namespace
}  // namespace fovea
