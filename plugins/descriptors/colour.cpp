#include <algorithm>
#include <cmath>
#include <utility>

#include "common/pictures.hpp"
#include "descriptors/local.hpp"

namespace fovea {
namespace {

constexpr int cell_side = 3;

struct Colour : LocalDescriptor {
  static constexpr About about{"descriptor.colour",
                               "The mean and deviation of blue, green and red in each cell of a "
                               "keypoint's patch, from 0 to 1."};

  Param<int> grid{this,
                  "grid",
                  4,
                  "Cells along each side; the descriptor has 6 values for each cell.",
                  {1, 16}};

  Tensor describe(const Image& given, Matrix<const float> places) const override {
    const PatchSampler sampler(bgr_floats(given));
    cv::Mat patch(cell_side * *grid, cell_side * *grid, CV_32FC3);
    Array<float> out({places.rows, 6 * *grid * *grid});
    float* next = out.data();
    for (Index i = 0; i < places.rows; ++i) {
      sampler.sample(places.row(i), patch);
      for (int cell = 0; cell < *grid * *grid; ++cell, next += 6) {
        cv::Vec3d sum;
        cv::Vec3d squares;
        for (int k = 0; k < cell_side * cell_side; ++k) {
          const cv::Vec3d pixel = patch.at<cv::Vec3f>(cell / *grid * cell_side + k / cell_side,
                                                      cell % *grid * cell_side + k % cell_side);
          sum += pixel;
          squares += pixel.mul(pixel);
        }
        for (int c = 0; c < 3; ++c) {
          const double mean = sum[c] / (cell_side * cell_side);
          next[c] = static_cast<float>(mean);
          next[3 + c] = static_cast<float>(
              std::sqrt(std::max(0.0, squares[c] / (cell_side * cell_side) - mean * mean)));
        }
      }
    }
    return std::move(out).freeze();
  }
};

FOVEA_NODE(Colour);

}  // namespace
}  // namespace fovea
