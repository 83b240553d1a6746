#include <opencv2/imgproc.hpp>

#include "descriptors/cells.hpp"
#include "fovea/opencv.hpp"

namespace fovea {
namespace {

struct ColourCells : CellFeatures {
  static constexpr About about{
      "descriptor.colour_cells",
      "The mean blue, green and red of each cell, from 0 to 1, for each level of a pyramid."};

  Tensor describe(const Image& level) const override {
    const cv::Mat all = as_mat(level.pixels);
    const cv::Size grid = all.size() / *cell_size;
    if (grid.empty()) return Array<float>({grid.height, grid.width, 3}).freeze();
    cv::Mat means;
    all(cv::Rect({}, grid * *cell_size)).convertTo(means, CV_32F, 1 / level.white());
    cv::resize(means, means, grid, 0, 0, cv::INTER_AREA);
    if (level.channels() == 1) cv::cvtColor(means, means, cv::COLOR_GRAY2BGR);
    return as_tensor(means);
  }
};

FOVEA_NODE(ColourCells);

}  // namespace
}  // namespace fovea
