#include "common/image_pyramid.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "fovea/opencv.hpp"

namespace fovea {

// Each level is interpolated from the one an octave up, or in the first octave from the image.
// At a ratio of 2 that averages areas; below it, interpolation aliases little.
Maps image_pyramid(const Image& image, int levels_per_octave, int min_side) {
  Maps pyramid{{{image.pixels, image.frame}}};
  for (int level = 1;; ++level) {
    const double scale = std::exp2(-1.0 * level / levels_per_octave);
    const cv::Size size(cvRound(scale * static_cast<double>(image.width())),
                        cvRound(scale * static_cast<double>(image.height())));
    if (std::min(size.width, size.height) < min_side) return pyramid;
    cv::Mat pixels;
    cv::resize(as_mat(pyramid.levels[std::max(0, level - levels_per_octave)].cells), pixels, size,
               0, 0, cv::INTER_LINEAR);
    pyramid.levels.push_back({as_tensor(pixels), image.frame.resized(size.width, size.height)});
  }
}

}  // namespace fovea
