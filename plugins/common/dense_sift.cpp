#include "common/dense_sift.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opencv2/imgproc.hpp>
#include <utility>
#include <vector>

#include "common/pixels.hpp"
#include "common/sift_grid.hpp"
#include "fovea/opencv.hpp"

namespace fovea {
namespace {

/// The mean of the Gaussian window over the pixels that vote for a bin.
float bin_weight(int bin, int size, double window) {
  double sum = 0;
  for (int x = 1 - size; x < size; ++x) {
    const double distance = (x - size * (bin - 1.5)) / (size * window);
    sum += std::exp(-0.5 * distance * distance);
  }
  return static_cast<float>(sum / (2 * size - 1));
}

SiftGrid grid_of(const Image& image, int size, const DenseSiftOptions& options) {
  const int largest = *std::max_element(options.bin_sizes.begin(), options.bin_sizes.end());
  SiftGrid grid{size, options.step, 3 * (largest - size) / 2};
  const auto places = [&](Index extent) {
    const Index room = extent - 1 - grid.offset - 3 * grid.bin_size;
    return room < 0 ? 0 : room / grid.step + 1;
  };
  grid.rows = places(image.height());
  grid.cols = places(image.width());
  for (int bin = 0; bin < 4; ++bin) grid.bin_weights[bin] = bin_weight(bin, size, options.window);
  grid.min_contrast = static_cast<float>(options.min_contrast);
  return grid;
}

void write_places(const SiftGrid& grid, float* out) {
  const float first =
      static_cast<float>(grid.offset) + 1.5F * static_cast<float>(grid.bin_size) + 0.5F;
  for (Index row = 0; row < grid.rows; ++row) {
    for (Index col = 0; col < grid.cols; ++col, out += 4) {
      out[0] = first + static_cast<float>(col * grid.step);
      out[1] = first + static_cast<float>(row * grid.step);
      out[2] = static_cast<float>(4 * grid.bin_size);
      out[3] = 0;
    }
  }
}

}  // namespace

Features dense_sift(const Image& image, const DenseSiftOptions& options) {
  std::vector<SiftGrid> grids;
  Index count = 0;
  for (const int size : options.bin_sizes) {
    const SiftGrid grid = grid_of(image, size, options);
    if (grid.rows * grid.cols > 0) grids.push_back(grid);
    count += grid.rows * grid.cols;
  }
  Array<std::uint8_t> descriptors({count, sift_length});
  Array<float> places({count, 4});
  const Tensor grey = grey_floats(image);
  cv::Mat smooth;
  Index first = 0;
  for (const SiftGrid& grid : grids) {
    Matrix<const float> pixels = grey.matrix<float>();
    if (options.smoothing > 0) {
      cv::GaussianBlur(as_mat(grey), smooth, {},
                       options.smoothing * static_cast<double>(grid.bin_size));
      pixels.data = smooth.ptr<float>();
    }
    describe_sift_grid(pixels, grid, &descriptors[first * sift_length]);
    write_places(grid, &places[first * 4]);
    first += grid.rows * grid.cols;
  }
  return {std::move(descriptors).freeze(), std::move(places).freeze(), image.frame};
}

}  // namespace fovea
