#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "fovea/rows.hpp"

namespace fovea {

struct Box {
  float x1 = 0;
  float y1 = 0;
  float x2 = 0;
  float y2 = 0;

  float width() const { return x2 - x1; }
  float height() const { return y2 - y1; }
  float area() const { return width() * height(); }
  bool empty() const { return !(x2 > x1 && y2 > y1); }

  /// By this share of its side, on each side.
  Box grown(float share) const {
    return {x1 - share * width(), y1 - share * height(), x2 + share * width(),
            y2 + share * height()};
  }

  Box clipped(const Frame& frame) const {
    const auto within = [](float value, double most) {
      return std::max(0.0F, std::min(value, static_cast<float>(most)));
    };
    return {within(x1, frame.width), within(y1, frame.height), within(x2, frame.width),
            within(y2, frame.height)};
  }
};

inline float intersection(const Box& a, const Box& b) {
  return std::max(0.0F, std::min(a.x2, b.x2) - std::max(a.x1, b.x1)) *
         std::max(0.0F, std::min(a.y2, b.y2) - std::max(a.y1, b.y1));
}

/// Intersection over union.
inline float iou(const Box& a, const Box& b) {
  const float shared = intersection(a, b);
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

/// The share of the smaller box that lies in the other.
inline float share_of_smaller(const Box& a, const Box& b) {
  const float shared = intersection(a, b);
  return shared > 0 ? shared / std::min(a.area(), b.area()) : 0;
}

/// Throws if a coordinate is not finite.
std::vector<Box> boxes_of(const Regions& regions);
Regions regions_of(std::span<const Box> boxes, const Frame& frame);

/// Each box's class or score; zeros if the boxes have none. Scores that are not numbers throw.
std::vector<int> classes_of(const Boxes& boxes);
std::vector<float> scores_of(const Boxes& boxes);

struct ScoredBox {
  Box box;
  int label = 0;
  float score = 0;
  int origin = 0;
};

/// The `most` best, clipped to the frame, by falling score.
Boxes detections_of(std::vector<ScoredBox> found, const Frame& frame, Index most);

/// At most `most` of each class, so that one whose scores run high does not crowd out the others.
std::vector<ScoredBox> best_of_each_class(std::vector<ScoredBox> found, Index most);

struct TruthBox {
  Box box;
  int label = 0;
  bool usable = true;  ///< as a positive example; the others only keep negatives away
};

/// The truth in this frame, clipped to it.
std::vector<TruthBox> truth_in(const Boxes& truth, const Frame& frame);

/// The usable truth that a box overlaps most, and how much of the box any other truth covers.
struct TruthMatch {
  const TruthBox* best = nullptr;
  float overlap = 0;
  float unusable_overlap = 0;
};
TruthMatch match_truth(const Box& box, std::span<const TruthBox> truth);

}  // namespace fovea
