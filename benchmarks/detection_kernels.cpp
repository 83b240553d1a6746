#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opencv2/dnn.hpp>
#include <opencv2/dpm.hpp>
#include <opencv2/objdetect.hpp>
#include <opencv2/ximgproc/segmentation.hpp>
#include <string>
#include <vector>

#include "cases.hpp"
#include "common/hog_cells.hpp"
#include "common/image_pyramid.hpp"
#include "common/part_scan.hpp"
#include "common/selective_search.hpp"
#include "common/suppression.hpp"
#include "common/window_scan.hpp"
#include "dlib_peer.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

/// Pyramid, HOG and one 80 x 80 window, down to 64 pixels. Four levels an octave is dlib's step of
/// 5/6 made a little finer.
void add_scan(const std::string& size, const Images& images) {
  const auto ours =
      [filter = CellGrid(Array<float>({10, 10, hog_channels}, 1).freeze(), 0)](const Image& image) {
        Maps pyramid = image_pyramid(image, 4, 64);
        for (Maps::Level& level : pyramid.levels)
          level.cells = hog_cells({level.cells, level.frame}, 8);
        const WindowScan scan(pyramid, 0.25, 10);
        return scan.scores(scan.places({10, 10}), filter, 0);
      };
  const std::string name = "HOG scan, " + size;
  add(name + "/Fovea", images, ours);
  add(name + "/dlib", images, [](const Image& image) {
    return dlib_scan(image.pixels.values<std::uint8_t>().data(), image.height(), image.width());
  });
  cv::HOGDescriptor hog({80, 80}, {16, 16}, {8, 8}, {8, 8}, 9);
  hog.setSVMDetector(std::vector<float>(hog.getDescriptorSize(), 1));
  add(name + "/OpenCV", images, [hog](const Image& image) {
    std::vector<cv::Rect> found;
    hog.detectMultiScale(as_mat(image.pixels), found, 1e9, {8, 8}, {16, 16}, std::exp2(0.25), 0);
    return found;
  });
}

/// OpenCV's person model is one mirrored pair with a root of 15 x 5 cells and 8 parts, at 5 levels
/// an octave. It prunes by a cascade; Fovea scores every window, so its weights do not matter.
void add_deformable_parts(const Images& images) {
  PartLayout layout{{15, 5}};
  const LinearModel model{add_parts(layout, Array<float>({layout.length()}, 1).freeze(), 8)};
  const PartMixture pair(0, {{layout, model, false}, {layout, model, true}});
  add("deformable parts, 500 x 375/Fovea", images, [pair](const Image& image) {
    Maps pyramid = image_pyramid(resized({image}, {1000, 750}, 1)[0], 5, 40);
    for (Maps::Level& level : pyramid.levels)
      level.cells = hog_cells({level.cells, level.frame}, 8);
    const PartScan scan(pyramid, 0.25, 15);
    return scan.scores(pair, {2, scan.roots().places({15, 5})});
  });
  const auto theirs =
      cv::dpm::DPMDetector::create({"/usr/share/doc/opencv-doc/examples/dpm/data/inriaperson.xml"});
  add("deformable parts, 500 x 375/OpenCV", images, [theirs](const Image& image) {
    std::vector<cv::dpm::DPMDetector::ObjectDetection> found;
    cv::Mat pixels = as_mat(image.pixels).clone();
    theirs->detect(pixels, found);
    return found;
  });
}

void add_selective_search(const Images& images) {
  add("selective search, 500 x 375/Fovea", images,
      [](const Image& image) { return selective_search(image, {}); });
  add("selective search, 500 x 375/OpenCV", images, [](const Image& image) {
    const auto search = cv::ximgproc::segmentation::createSelectiveSearchSegmentation();
    search->setBaseImage(as_mat(image.pixels));
    search->switchToSelectiveSearchFast();
    std::vector<cv::Rect> found;
    search->process(found);
    return found;
  });
}

/// Boxes in a 2000 x 1500 image, about `per_object` of them around each object.
void add_nms(int count, int per_object) {
  struct Case {
    std::vector<Box> boxes;
    std::vector<cv::Rect2d> rectangles;
    std::vector<float> scores;
  };
  std::vector<Case> cases(std::max(1, 40'000 / count));
  Random random(count);
  for (Case& each : cases) {
    cv::Rect2d object;
    for (int i = 0; i < count; ++i) {
      if (i % per_object == 0)
        object = {1900 * random.uniform(), 1400 * random.uniform(), 20 + 180 * random.uniform(),
                  20 + 180 * random.uniform()};
      const auto jitter = [&](double side) { return 0.4 * side * (random.uniform() - 0.5); };
      const cv::Rect2f box =
          cv::Rect2d{object.x + jitter(object.width), object.y + jitter(object.height),
                     object.width + jitter(object.width), object.height + jitter(object.height)};
      each.boxes.push_back({box.x, box.y, box.br().x, box.br().y});
      each.rectangles.emplace_back(box);
      each.scores.push_back(static_cast<float>(random.uniform()));
    }
  }
  const std::string name = message("NMS, ", count, " boxes, ", per_object, " an object");
  add(name + "/Fovea", cases, [=](const Case& each) {
    return greedy_nms(each.boxes, each.scores, std::vector<int>(count), Overlap::iou, 0.5F, count);
  });
  add(name + "/OpenCV", cases, [](const Case& each) {
    std::vector<int> kept;
    cv::dnn::NMSBoxes(each.rectangles, each.scores, 0, 0.5F, kept);
    return kept;
  });
}

}  // namespace

void add_detection_cases(const Images& photos) {
  add_scan("640 x 480", resized(photos, {640, 480}, 10));
  add_scan("2000 x 1500", resized(photos, {2000, 1500}, 1));
  add_selective_search(resized(photos, {500, 375}, 10));
  add_deformable_parts(resized(photos, {500, 375}, 10));
  add_nms(2000, 1);
  add_nms(2000, 100);
  add_nms(100'000, 100);
}

}  // namespace fovea
