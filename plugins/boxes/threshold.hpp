#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "common/box.hpp"

namespace fovea {

/// Marks the boxes that score less than `threshold_of(class)`. They stay, for average precision.
template <class Threshold>
Boxes mark_below_threshold(Boxes boxes, const Threshold& threshold_of) {
  const std::vector<int> classes = classes_of(boxes);
  const std::vector<float> scores = scores_of(boxes);
  Array<std::uint8_t> flags({boxes.size()});
  for (Index i = 0; i < boxes.size(); ++i)
    flags[i] = scores[i] < threshold_of(classes[i]) ? Boxes::below_threshold : 0;
  boxes.flags = std::move(flags).freeze();
  return boxes;
}

}  // namespace fovea
