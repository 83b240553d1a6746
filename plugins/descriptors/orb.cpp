#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opencv2/features2d.hpp>
#include <utility>
#include <vector>

#include "common/pictures.hpp"
#include "descriptors/local.hpp"

namespace fovea {
namespace {

constexpr int margin = 2;

struct Orb : LocalDescriptor {
  static constexpr About about{
      "descriptor.orb",
      "256 comparisons of brightness at any keypoints, by OpenCV. They are binary, so codebooks "
      "use Hamming distance. Patches are from 31 to 111 pixels."};

  bool is_binary() const override { return true; }

  Tensor describe(const Image& given, Matrix<const float> places) const override {
    Array<std::uint8_t> out({places.rows, 32}, 0);
    if (places.rows == 0) return std::move(out).freeze();
    // With no edge threshold OpenCV describes every keypoint that lies in the image.
    const cv::Ptr<cv::ORB> orb = cv::ORB::create();
    orb->setEdgeThreshold(0);
    const cv::Mat grey = grey_bytes(given, 16);
    std::vector<cv::KeyPoint> points = opencv_keypoints(places);
    for (cv::KeyPoint& point : points) {
      point.octave = std::clamp(
          cvRound(std::log(point.size / orb->getPatchSize()) / std::log(orb->getScaleFactor())), 0,
          orb->getNLevels() - 1);
      point.pt = {std::clamp<float>(point.pt.x, 0, static_cast<float>(grey.cols - margin)),
                  std::clamp<float>(point.pt.y, 0, static_cast<float>(grey.rows - margin))};
    }
    cv::Mat descriptors;
    orb->compute(grey, points, descriptors);
    for (int i = 0; i < descriptors.rows; ++i)
      std::copy_n(descriptors.ptr(i), 32, &out.matrix()(points[i].class_id, 0));
    return std::move(out).freeze();
  }
};

FOVEA_NODE(Orb);

}  // namespace
}  // namespace fovea
