// Runs boosted stumps over an image's pyramid.
#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

#include "common/window_scan.hpp"
#include "objects/boost_stumps.hpp"

namespace fovea {

struct StumpDetector {
  int label = 0;
  WindowShape shape;
  double scale = 1;  ///< of the finest level that it searches
  std::vector<Stump> stumps{};
};

/// An image's levels, each with a border for the windows that stick out of it.
class PaddedLevels : public WindowPlaces {
 public:
  PaddedLevels(const Maps& pyramid, Index longest_side);

  /// For each detector, by key.
  std::vector<std::vector<float>> scores(const std::vector<StumpDetector>& detectors,
                                         const std::vector<std::vector<Places>>& all) const;

  /// A row for each key: the window with a rim of one pixel.
  Tensor patches(const WindowShape& shape, const std::vector<Places>& all,
                 const std::vector<Index>& keys) const;

 private:
  Index border_;
  std::vector<cv::Mat> padded_;
};

}  // namespace fovea
