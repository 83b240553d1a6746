#include <algorithm>
#include <bit>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <string>
#include <utility>

#include "fovea/opencv.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// The sample values that are mapped to 0 and 1.
struct Levels {
  float black = 0;
  float white = 1;
};

/// The extremes of the samples of one element type. Without samples, each minimum is infinite.
struct SampleRange {
  float min = INFINITY;
  float max = -INFINITY;
  float filtered_min = INFINITY;  ///< after a median filter, which removes dead and hot pixels
  float filtered_max = -INFINITY;

  Tensor to_row() const {
    return Tensor::of<float>({min, max, filtered_min, filtered_max}, {1, 4});
  }
};

std::pair<float, float> compute_extremes(const cv::Mat& samples) {
  double min = 0;
  double max = 0;
  cv::minMaxIdx(samples.reshape(1), &min, &max);
  return {min, max};
}

SampleRange measure_sample_range(const Tensor& pixels, DType dtype) {
  if (pixels.dtype() != dtype) return {};
  cv::Mat filtered;
  cv::medianBlur(as_mat(pixels), filtered, 3);
  const auto [min, max] = compute_extremes(as_mat(pixels));
  const auto [filtered_min, filtered_max] = compute_extremes(filtered);
  return {min, max, filtered_min, filtered_max};
}

SampleRange merge_sample_ranges(const Tensor& rows) {
  SampleRange range;
  for (Index index = 0; index < rows.rows(); ++index) {
    const auto row = rows.matrix<float>().row(index);
    range = {std::min(range.min, row[0]), std::max(range.max, row[1]),
             std::min(range.filtered_min, row[2]), std::max(range.filtered_max, row[3])};
  }
  return range;
}

/// The white level of the narrowest sensor, of at least 8 bits, that can produce `max_value`.
float infer_white_level(float max_value) {
  return static_cast<float>(std::max(256U, std::bit_ceil(static_cast<unsigned>(max_value) + 1)) -
                            1);
}

/// Keeps a black level of 0, so that a deep copy of an 8-bit set has the same brightness, unless
/// the samples are negative or span under a quarter of 0 to `nominal_white`, as thermal ones do.
Levels fit_levels(const SampleRange& range, float nominal_white) {
  const float span = range.filtered_max - range.filtered_min;
  const bool is_negative = range.filtered_min < -0.5F;  // resampling can undershoot 0 slightly
  if (!(span > 0 && std::isfinite(3 * span)) || (span >= nominal_white / 4 && !is_negative))
    return {0, nominal_white};
  // Outliers extend each end by at most `span`.
  return {std::max(range.min, range.filtered_min - span),
          std::min(range.max, range.filtered_max + span)};
}

/// A state without a black level has one of 0.
Levels read_levels(const Value& state, const std::string& dtype_name) {
  const Tensor black = state.find(dtype_name + "_black");
  const Levels levels{black ? black.value<float>() : 0,
                      state[dtype_name + "_white"].value<float>()};
  if (!(std::isfinite(levels.black) && levels.white > levels.black)) {
    throw Error("state tensor '", dtype_name, "_white' is ", levels.white,
                "; expected more than the black level ", levels.black);
  }
  return levels;
}

struct Depth : Estimator {
  static constexpr About about{
      "image.depth",
      "Learns the range that deep images really use, such as 12 bits of a 16-bit file or a thermal "
      "camera's narrow band, and scales it to the full range. 8-bit images pass unchanged."};

  Input<Image> input{this, "image", "Any depth."};
  Output<Image> output{this, "image", "Floats from 0 to 1 for a 16-bit or float image."};
  Param<int> images{
      this, "images", 200, "Learn from this many training images, or 0 for all.", {.min = 0}};

  Pass first_pass() const override { return {.items = *images}; }

  Rows collect(const Item& item) const override {
    const Tensor pixels = item[input].pixels;
    return {{"u16", measure_sample_range(pixels, DType::u16).to_row()},
            {"f32", measure_sample_range(pixels, DType::f32).to_row()}};
  }

  Fit update(const Round& round) const override {
    const SampleRange u16_range = merge_sample_ranges(round.rows["u16"]);
    const SampleRange f32_range = merge_sample_ranges(round.rows["f32"]);
    const Levels u16 =
        fit_levels(u16_range, u16_range.max > 0 ? infer_white_level(u16_range.max) : 65535);
    const Levels f32 = fit_levels(f32_range, std::max(f32_range.max, 1.0F));
    return {Value("image.depth/1", {{"u16_white", Tensor::scalar(u16.white)},
                                    {"f32_white", Tensor::scalar(f32.white)},
                                    {"u16_black", Tensor::scalar(u16.black)},
                                    {"f32_black", Tensor::scalar(f32.black)}})};
  }

  void restore(const Value& state) override {
    u16_levels = read_levels(state, "u16");
    f32_levels = read_levels(state, "f32");
  }

  void process(Item& item) const override {
    const Image image = item[input];
    if (image.pixels.dtype() == DType::u8) return item.forward(input, output);
    const auto [black, white] = image.pixels.dtype() == DType::u16 ? u16_levels : f32_levels;
    cv::Mat scaled;
    if (black == 0) {
      as_mat(image.pixels).convertTo(scaled, CV_32F, 1 / white);
    } else {
      // Subtracting first is exact, and keeps the black level from rounding to a negative value.
      as_mat(image.pixels).convertTo(scaled, CV_32F, 1, -black);
      scaled *= 1 / (white - black);
    }
    item.set(output, {as_tensor(scaled), image.frame});
  }

  Levels u16_levels;
  Levels f32_levels;
};

FOVEA_NODE(Depth);

}  // namespace
}  // namespace fovea
