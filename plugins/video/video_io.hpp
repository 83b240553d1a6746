// The interface of the module video/ffmpeg.so. It is loaded on first use, because loading FFmpeg
// takes longer than a prediction.
#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>

#include "fovea/abi.h"
#include "fovea/context.hpp"

namespace fovea {

inline constexpr double nanoseconds_per_second = 1e9;
/// For still images, and for videos that state no frame rate.
inline constexpr double default_frame_rate = 25;

struct VideoFrame {
  /// 8-bit BGR in display orientation, or the reason why the frame is lost.
  std::expected<cv::Mat, std::string> pixels;
  /// `duration_ns` is positive, for a lost frame too.
  fovea_frame_info info{};
};

class VideoReader {
 public:
  virtual ~VideoReader() = default;
  /// Returns every frame in display order, lost ones included, and then nothing. Throws Error if
  /// the file is truncated or has no frame.
  virtual std::optional<VideoFrame> read_frame(const Context& context) = 0;
};

/// The first frame sets the size and the pixel aspect ratio; others are letterboxed to fit.
/// Destruction without `close` leaves an incomplete file. A failed write is a FatalError.
class VideoWriter {
 public:
  virtual ~VideoWriter() = default;
  /// `pixels` is 8-bit BGR. A frame is displayed at its timestamp relative to the previous frame
  /// with the same nonzero `stream_id`, and otherwise when the previous frame ends.
  virtual void write_frame(const cv::Mat& pixels, const fovea_frame_info& info,
                           std::int64_t stream_id) = 0;
  virtual void close() = 0;
};

struct VideoBackend {
  std::unique_ptr<VideoReader> (*open_reader)(const std::string& path);
  /// `path` ends in .mp4 (MPEG-4) or .avi (Motion JPEG). A `frame_rate` above 0 replaces the
  /// timing of the frames.
  std::unique_ptr<VideoWriter> (*open_writer)(const std::string& path, double frame_rate);
};

/// Throws FatalError if the module cannot be loaded.
const VideoBackend& load_video_backend();

/// Throws Error unless the parameter `fps` is 0 or a usable frame rate.
void check_fps(double fps);

}  // namespace fovea
