// Matching detections with truth, in doubles and in the official tools' order of operations.
#pragma once

#include <algorithm>
#include <vector>

#include "fovea/context.hpp"
#include "fovea/rows.hpp"

namespace fovea {

struct ExactBox {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
  double area = 0;  ///< as annotated, which for COCO is that of the object's outline
  double score = 0;
  int label = 0;
  unsigned flags = 0;

  bool is_crowd() const { return (flags & Boxes::crowd) != 0; }
  /// Truth that need not be found.
  bool is_optional() const { return (flags & (Boxes::difficult | Boxes::crowd)) != 0; }
};

/// In the original's frame. Throws if a class is not below `classes`, or a number is not finite.
std::vector<ExactBox> exact_boxes(const Boxes& boxes, Index classes);

/// By class, then by falling score; equals stay in order.
void sort_detections(std::vector<ExactBox>& detections);

/// Intersection over union or, with `over_detection`, over the detection alone.
inline double exact_overlap(const ExactBox& detection, const ExactBox& truth,
                            bool over_detection = false) {
  const double width = std::min(detection.x + detection.width, truth.x + truth.width) -
                       std::max(detection.x, truth.x);
  const double height = std::min(detection.y + detection.height, truth.y + truth.height) -
                        std::max(detection.y, truth.y);
  if (width <= 0 || height <= 0) return 0;
  const double shared = width * height;
  const double own = detection.width * detection.height;
  return shared / (over_detection ? own : own + truth.width * truth.height - shared);
}

/// One item's rows under the PASCAL VOC rules: "found.class", "found.score" and "found.hit" for
/// each detection that counts, and "truth.class" for each object that must be found. A detection
/// takes the truth that it overlaps most, at `least_overlap` or more; a second one is a miss.
std::vector<Field> voc_matches(std::vector<ExactBox> detections, const std::vector<ExactBox>& truth,
                               double least_overlap);

/// For each class, the gathered rows of "found.class" that have it, by falling "found.score".
std::vector<std::vector<Index>> rank_by_class(const Value& rows, Index classes,
                                              const Context& context);

/// How often each class occurs in the column.
std::vector<Index> count_classes(const Tensor& column, Index classes);

}  // namespace fovea
