// Finding a flat object by its keypoints (Lowe, 2004).
#pragma once

#include <array>
#include <vector>

#include "common/packed_rows.hpp"
#include "fovea/frame.hpp"

namespace fovea {

/// The keypoints of a picture of the object, or of a scene.
class Described {
 public:
  Described(const Tensor& descriptors, Matrix<const float> all_places, Point image_extent);

  /// For each of this one's keypoints, the squared distance to each of the other's.
  Array<float> distances_to(const Described& other) const;

  Matrix<const float> places;
  Point extent;

 private:
  Tensor descriptors_;
  PackedRows packed_;
  std::vector<float> half_squares_;  ///< with a minus sign
};

struct AlignmentOptions {
  double ratio = 0.8;    ///< a match must be this much nearer than the next best
  double tolerance = 3;  ///< in pixels of the scene
  Index min_matches = 10;
};

struct Alignment {
  std::array<Point, 4> outline;  ///< where the object's corners lie, clockwise from its top left
  Index matches = 0;
};

/// Each copy of the object, by RANSAC for homographies among the matches that pass the ratio test.
std::vector<Alignment> align(const Described& object, const Described& scene,
                             const AlignmentOptions& options);

}  // namespace fovea
