#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <expected>
#include <memory>
#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <utility>

#include "fovea/error.hpp"
#include "video/ffmpeg/backend.hpp"
#include "video/ffmpeg/color_converter.hpp"
#include "video/ffmpeg/decoder.hpp"

namespace fovea {
namespace {

/// In seconds. A longer interval between two frames is a discontinuity in the timestamps.
constexpr double max_frame_interval = 3600;

/// One of the eight rotations and reflections. The transposition comes first.
struct Orientation {
  bool transposes = false;
  bool flips_x = false;
  bool flips_y = false;
};

/// Returns the orientation nearest to a display matrix, which maps (x, y) to (ax + cy, bx + dy).
std::optional<Orientation> parse_display_matrix(const std::uint8_t* data, std::size_t size) {
  std::array<std::int32_t, 9> matrix{};
  if (!data || size < sizeof matrix) return std::nullopt;
  std::memcpy(matrix.data(), data, sizeof matrix);
  const auto [a, b, c, d] =
      std::array{1.0 * matrix[0], 1.0 * matrix[1], 1.0 * matrix[3], 1.0 * matrix[4]};
  if (std::abs(b) + std::abs(c) > std::abs(a) + std::abs(d)) return Orientation{true, c < 0, b < 0};
  return Orientation{false, a < 0, d < 0};
}

std::optional<Orientation> get_stream_orientation(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 16, 100)
  const AVPacketSideData* matrix =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  return matrix ? parse_display_matrix(matrix->data, matrix->size) : std::nullopt;
#else
  std::size_t size = 0;
  const std::uint8_t* matrix = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
  return parse_display_matrix(matrix, size);
#endif
}

cv::Mat apply_orientation(cv::Mat pixels, Orientation orientation) {
  if (orientation.transposes) pixels = pixels.t();
  if (orientation.flips_x) cv::flip(pixels, pixels, 1);
  if (orientation.flips_y) cv::flip(pixels, pixels, 0);
  return pixels;
}

class FfmpegReader final : public VideoReader {
 public:
  explicit FfmpegReader(const std::string& path)
      : demuxer_(path),
        decoder_(demuxer_),
        orientation_(get_stream_orientation(*demuxer_.get_stream()).value_or(Orientation{})),
        next_frame_(decoder_.decode_frame()) {
    if (!next_frame_) throw Error("the video has no readable frame");
  }

  std::optional<VideoFrame> read_frame(const Context& context) override {
    if (!next_frame_) {
      if (const auto& error = demuxer_.get_truncation_error()) throw Error(*error);
      return std::nullopt;
    }
    const DecodedFrame decoded = *std::exchange(next_frame_, decoder_.decode_frame());
    VideoFrame frame{std::unexpected(decoded.error), advance_time(decoded)};
    if (!decoded.frame) return frame;

    // A matrix in the bitstream applies until the next one.
    if (const auto* data = av_frame_get_side_data(decoded.frame.get(), AV_FRAME_DATA_DISPLAYMATRIX))
      orientation_ = parse_display_matrix(data->data, data->size).value_or(orientation_);
    frame.pixels =
        apply_orientation(converter_.convert_to_bgr(*decoded.frame, context), orientation_);
    const AVRational ratio = av_guess_sample_aspect_ratio(
        demuxer_.get_format(), demuxer_.get_stream(), decoded.frame.get());
    if (ratio.num > 0)
      frame.info.pixel_aspect_ratio = av_q2d(orientation_.transposes ? av_inv_q(ratio) : ratio);
    return frame;
  }

 private:
  /// Returns the timing of `decoded`, which precedes `next_frame_`. Timestamps start at 0 and
  /// increase, whatever the container's are.
  fovea_frame_info advance_time(const DecodedFrame& decoded) {
    const double nominal_duration = demuxer_.get_frame_duration();
    if (!container_seconds_) container_seconds_ = decoded.seconds;
    double duration = nominal_duration;
    if (!next_frame_) duration = std::max(duration, decoded.packet_duration);
    if (next_frame_ && next_frame_->seconds && container_seconds_)
      duration = *next_frame_->seconds - *container_seconds_;
    // Containers round timestamps to their time base, commonly to milliseconds.
    const double tolerance = std::min(av_q2d(demuxer_.get_stream()->time_base), 1e-3);
    if (std::abs(duration - nominal_duration) <= tolerance) duration = nominal_duration;
    if (duration <= 0 || duration > max_frame_interval) {
      duration = std::min(nominal_duration, max_frame_interval);
      container_seconds_.reset();
    }
    if (container_seconds_) *container_seconds_ += duration;

    const auto to_nanoseconds = [](double seconds) {
      return std::llround(seconds * nanoseconds_per_second);
    };
    const double start_seconds = std::exchange(elapsed_seconds_, elapsed_seconds_ + duration);
    return {to_nanoseconds(start_seconds), std::max(1LL, to_nanoseconds(duration)), 0};
  }

  Demuxer demuxer_;
  Decoder decoder_;
  ColorConverter converter_;
  Orientation orientation_;
  std::optional<DecodedFrame> next_frame_;
  /// The container's time that corresponds to `elapsed_seconds_`.
  std::optional<double> container_seconds_;
  double elapsed_seconds_ = 0;
};

}  // namespace

std::unique_ptr<VideoReader> open_ffmpeg_reader(const std::string& path) {
  return std::make_unique<FfmpegReader>(path);
}

}  // namespace fovea
