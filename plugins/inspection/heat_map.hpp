#pragma once

#include <opencv2/core.hpp>

#include "fovea/rows.hpp"

namespace fovea {

/// Tints the canvas, which is 8-bit BGR in this frame, by the first score of each region: from
/// nothing at half of `limit` through yellow to red at `limit`.
void paint_heat(cv::Mat& canvas, const Frame& frame, const Scores& scores, float limit);

}  // namespace fovea
