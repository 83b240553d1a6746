#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

#include "common/matching.hpp"
#include "fovea/plugin.hpp"

namespace fovea {

struct BoxEvaluator : Reducer {
  Input<Boxes> detections{this, "boxes", "What was found. A skipped image has none."};
  TruthInput<Boxes> truth{this, "truth", "What is there."};

  std::vector<ExactBox> found_in(const Item& item) const {
    return item.has(detections)
               ? exact_boxes(item[detections], std::max<Index>(1, std::ssize(item.classes())))
               : std::vector<ExactBox>();
  }
  std::vector<ExactBox> truth_in(const Item& item) const {
    return exact_boxes(item[truth], std::ssize(item.classes()));
  }
};

}  // namespace fovea
