#pragma once

#include <cstddef>
#include <opencv2/core/mat.hpp>
#include <tuple>
#include <vector>

#include "fovea/context.hpp"
#include "video/ffmpeg/libav.hpp"

namespace fovea {

/// Converts between 8-bit BGR and a frame's pixel format, by the frame's color matrix and range.
/// A frame that states neither has BT.601 with limited range.
class ColorConverter {
 public:
  cv::Mat convert_to_bgr(const AVFrame& frame, const Context& context);
  /// `frame` is writable and has the size of `pixels`.
  void convert_from_bgr(const cv::Mat& pixels, AVFrame& frame);

 private:
  /// Makes `scalers_` and `bgr_frame_` fit `frame`, which is the source if `is_source`.
  void prepare_scalers(const AVFrame& frame, bool is_source, std::size_t scaler_count);

  std::tuple<int, int, int, AVColorSpace, AVColorRange, bool> configuration_;
  std::vector<libav::Pointer<SwsContext>> scalers_;  ///< one for each band of rows
  /// SIMD code accesses memory beyond the end of a row, so the rows are padded.
  libav::Pointer<AVFrame> bgr_frame_;
};

}  // namespace fovea
