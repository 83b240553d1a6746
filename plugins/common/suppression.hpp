// Non-maximum suppression. Boxes compete only within their group.
#pragma once

#include <span>
#include <vector>

#include "common/box.hpp"

namespace fovea {

enum class Overlap { iou, share_of_smaller };

/// Takes boxes by falling score, the earlier of equals first, and keeps each that overlaps no kept
/// one by more than `threshold`, which is not negative. Returns at most `most`, in that order.
std::vector<Index> greedy_nms(std::span<const Box> boxes, std::span<const float> scores,
                              std::span<const int> groups, Overlap measure, float threshold,
                              Index most);

struct SoftNmsOptions {
  bool gaussian = true;  ///< or else linear
  float sigma = 0.5F;
  float threshold = 0.3F;  ///< for the linear decay
  float floor = 0;         ///< scores decay towards this; those not above it are dropped
  Index most = 100;
};

/// Bodla, Singh, Chellappa and Davis (2017). Lowers `scores`, and returns boxes by falling score.
std::vector<Index> soft_nms(std::span<const Box> boxes, std::span<float> scores,
                            std::span<const int> groups, const SoftNmsOptions& options);

}  // namespace fovea
