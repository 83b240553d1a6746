#include "video/ffmpeg/color_converter.hpp"

#include <cstddef>
#include <tuple>

extern "C" {
#include <libavutil/opt.h>
}

#include <new>
#include <opencv2/core.hpp>
#include <utility>

#include "fovea/error.hpp"

namespace fovea {
namespace {

/// Without these flags, results depend on the CPU and are up to 3 levels too dark.
constexpr int scaler_flags =
    SWS_BILINEAR | SWS_ACCURATE_RND | SWS_BITEXACT | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP;
constexpr int min_band_height = 64;

libav::Pointer<SwsContext> create_scaler(const AVFrame& frame, bool is_source) {
  const libav::CallScope scope;
  auto context = libav::adopt(sws_alloc_context());
  const auto set_option = [&](const char* name, int value) {
    av_opt_set_int(context.get(), name, value, 0);
  };
  set_option("srcw", frame.width);
  set_option("dstw", frame.width);
  set_option("srch", frame.height);
  set_option("dsth", frame.height);
  set_option("sws_flags", scaler_flags);
  set_option(is_source ? "src_format" : "dst_format", frame.format);
  set_option(is_source ? "dst_format" : "src_format", AV_PIX_FMT_BGR24);
  set_option(is_source ? "src_range" : "dst_range", frame.color_range == AVCOL_RANGE_JPEG);
  if (scope.check_memory(sws_init_context(context.get(), nullptr, nullptr)) < 0) {
    const char* name = av_get_pix_fmt_name(static_cast<AVPixelFormat>(frame.format));
    throw Error("cannot convert the pixel format '", name ? name : "unknown", "'");
  }

  // Initialization sets the full range for the gray and JPEG pixel formats, so it is read back.
  int* default_matrix = nullptr;
  int source_range = 0;
  int destination_range = 0;
  int brightness = 0;
  int contrast = 0;
  int saturation = 0;
  sws_getColorspaceDetails(context.get(), &default_matrix, &source_range, &default_matrix,
                           &destination_range, &brightness, &contrast, &saturation);
  const int* matrix = sws_getCoefficients(frame.colorspace == AVCOL_SPC_RGB ? AVCOL_SPC_SMPTE170M
                                                                            : frame.colorspace);
  sws_setColorspaceDetails(context.get(), matrix, source_range, matrix, destination_range,
                           brightness, contrast, saturation);
  return context;
}

/// Converts `row_count` rows from `first_row`, using all of `source`.
void convert_rows(SwsContext* scaler, const AVFrame& source, AVFrame& destination, int first_row,
                  int row_count) {
  const libav::CallScope scope;
  int status = sws_frame_start(scaler, &destination, &source);
  if (status >= 0) status = sws_send_slice(scaler, 0, source.height);
  if (status >= 0) status = sws_receive_slice(scaler, first_row, row_count);
  sws_frame_end(scaler);
  if (scope.check_memory(status) < 0)
    throw Error("cannot convert the frame's colors: ", libav::describe_status(status));
}

cv::Mat view_bgr_frame(const AVFrame& frame, int width) {
  return {frame.height, width, CV_8UC3, frame.data[0], static_cast<std::size_t>(frame.linesize[0])};
}

}  // namespace

void ColorConverter::prepare_scalers(const AVFrame& frame, bool is_source,
                                     std::size_t scaler_count) {
  const std::tuple configuration(frame.width, frame.height, frame.format, frame.colorspace,
                                 frame.color_range, is_source);
  if (configuration != configuration_) {
    constexpr int padding = 32;
    auto bgr_frame = libav::adopt(av_frame_alloc());
    bgr_frame->format = AV_PIX_FMT_BGR24;
    bgr_frame->width = frame.width + padding;
    bgr_frame->height = frame.height;
    if (av_frame_get_buffer(bgr_frame.get(), 0) < 0) throw std::bad_alloc();
    bgr_frame->width = frame.width;
    bgr_frame_ = std::move(bgr_frame);
    scalers_.clear();
    configuration_ = configuration;
  }
  while (scalers_.size() < scaler_count) scalers_.push_back(create_scaler(frame, is_source));
}

cv::Mat ColorConverter::convert_to_bgr(const AVFrame& frame, const Context& context) {
  const int band_height = FFALIGN((frame.height - 1) / context.threads() + 1, min_band_height);
  prepare_scalers(frame, true, (frame.height - 1) / band_height + 1);
  context.parallel_chunks(frame.height, band_height, [&](Index first_row, Index row_count) {
    convert_rows(scalers_[first_row / band_height].get(), frame, *bgr_frame_,
                 static_cast<int>(first_row), static_cast<int>(row_count));
  });
  return view_bgr_frame(*bgr_frame_, frame.width).clone();
}

void ColorConverter::convert_from_bgr(const cv::Mat& pixels, AVFrame& frame) {
  prepare_scalers(frame, false, 1);
  // Chroma subsampling reads one column beyond an odd width.
  cv::Mat extended = view_bgr_frame(*bgr_frame_, frame.width + 1);
  cv::copyMakeBorder(pixels, extended, 0, 0, 0, 1, cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  convert_rows(scalers_[0].get(), *bgr_frame_, frame, 0, frame.height);
}

}  // namespace fovea
