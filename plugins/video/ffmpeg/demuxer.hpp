#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/image_limits.hpp"
#include "video/ffmpeg/libav.hpp"

namespace fovea {

/// Reads the video packets of one untrusted local file, and detects damage to its container.
class Demuxer {
 public:
  /// Throws Error if the file has no video stream, or its frames exceed `max_pixel_count`.
  explicit Demuxer(const std::string& path);

  AVFormatContext* get_format() const { return format_.get(); }
  AVStream* get_stream() const { return stream_; }
  /// The nominal duration of a frame, in seconds.
  double get_frame_duration() const { return frame_duration_; }

  /// Returns null at the end of the file. An empty packet stands for one that the index lists and
  /// that cannot be read.
  libav::Pointer<AVPacket> read_packet();
  /// Whether packets may be missing among those that were read last.
  bool has_recent_damage() const { return packet_count_ < damage_window_end_; }
  /// After the last packet: the message for a file that lacks its last frames.
  const std::optional<std::string>& get_truncation_error() const { return truncation_error_; }

 private:
  void check_pixel_count() const;
  void record_damage();
  libav::Pointer<AVPacket> read_stored_packet();
  void detect_truncation();

  libav::Pointer<AVFormatContext> format_;
  AVStream* stream_ = nullptr;
  bool is_avi_ = false;
  double frame_duration_ = 0;
  libav::Pointer<AVPacket> next_packet_;
  std::int64_t packet_count_ = 0;
  std::int64_t damage_window_end_ = 0;
  int next_index_entry_ = 0;
  double end_seconds_ = 0;  ///< of the packets read so far, in any stream
  std::optional<std::string> truncation_error_;
};

}  // namespace fovea
