#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "video/ffmpeg/demuxer.hpp"

namespace fovea {

struct DecodedFrame {
  libav::Pointer<AVFrame> frame;   ///< null if the frame is lost
  std::string error;               ///< why it is lost
  std::optional<double> seconds;   ///< the container's timestamp
  double packet_duration = 0;      ///< in seconds, or 0 if unknown
  std::int64_t packet_index = -1;  ///< of a lost frame, if known
};

/// Decodes on the calling thread, and accounts for every packet, so that a damaged one does not
/// change the numbers of later frames.
class Decoder {
 public:
  explicit Decoder(Demuxer& demuxer);

  /// Returns the frames in display order, lost ones included, and then nothing.
  std::optional<DecodedFrame> decode_frame();

 private:
  /// A packet whose frame the decoder has not returned.
  struct PendingPacket {
    std::int64_t pts = AV_NOPTS_VALUE;
    std::int64_t duration = 0;
    int segment = 0;  ///< the number of preceding timestamp resets
    bool is_damaged = false;
    /// Set once the frame is overdue: the last packet index at which it can still be returned.
    std::optional<std::int64_t> deadline{};
  };

  void decode_packet();
  void accept_frame(libav::Pointer<AVFrame> frame);
  /// Sets the deadline of the pending packets that `is_overdue` selects, and returns the indices
  /// of those that count as lost frames.
  template <class Predicate>
  std::vector<std::int64_t> mark_overdue_packets(const Predicate& is_overdue);
  /// Estimates from the timestamps how many frames are missing before the one at `seconds`.
  std::size_t count_missing_frames(double seconds) const;
  void append_lost_frames(const std::vector<std::int64_t>& packet_indices);

  Demuxer& demuxer_;
  libav::Pointer<AVCodecContext> codec_;
  std::map<std::int64_t, PendingPacket> pending_packets_;  ///< by packet index
  std::deque<DecodedFrame> frames_;
  std::int64_t packet_index_ = -1;
  std::int64_t previous_dts_ = AV_NOPTS_VALUE;
  int segment_ = 0;
  /// No intact key frame has followed the start of the file or the last error.
  bool lacks_reference_ = true;
  /// The last packet that was decoded while `lacks_reference_` was set.
  std::int64_t last_unreliable_index_ = -1;
  std::optional<double> previous_seconds_;
  bool has_faulty_pts_ = false;  ///< `pts` does not follow the display order
  bool is_finished_ = false;
};

}  // namespace fovea
