#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "video/ffmpeg/libav.hpp"

namespace fovea {

/// Returns the frame rate for a duration, exactly for integer and NTSC rates.
AVRational compute_frame_rate(double duration_ns);

/// Writes encoded frames to an MP4 or AVI file. Every failure is a FatalError.
class Muxer {
 public:
  Muxer(const std::string& path, const AVCodecContext& encoder);

  /// Packets arrive in display order, with `pts` and `duration` in nanoseconds.
  void write_packet(libav::Pointer<AVPacket> packet);
  void close();

 private:
  void write_header();
  void flush_packets();

  libav::Pointer<AVFormatContext> format_;
  bool is_avi_;
  bool has_header_ = false;
  /// The first packets are buffered, because their durations determine the time base.
  std::vector<libav::Pointer<AVPacket>> packets_;
  std::int64_t previous_pts_ = -1;
};

}  // namespace fovea
