#include "video/ffmpeg/decoder.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "fovea/error.hpp"

namespace fovea {
namespace {

/// The most packets that can follow a packet and be displayed before it.
constexpr int max_reorder_distance = 16;
/// A longer gap in the timestamps is a discontinuity, and no measure of lost frames.
constexpr int max_missing_frames = 3600;

}  // namespace

Decoder::Decoder(Demuxer& demuxer) : demuxer_(demuxer) {
  const AVCodecParameters* parameters = demuxer.get_stream()->codecpar;
  const char* codec_name = avcodec_get_name(parameters->codec_id);
  const AVCodec* decoder = avcodec_find_decoder(parameters->codec_id);
  if (!decoder) throw Error("FFmpeg has no decoder for the video codec '", codec_name, "'");
  const libav::CallScope scope;
  codec_ = libav::adopt(avcodec_alloc_context3(decoder));
  if (avcodec_parameters_to_context(codec_.get(), parameters) < 0) throw std::bad_alloc();
  // FFmpeg's threads would exceed --threads, and make error concealment depend on their number.
  codec_->thread_count = 1;
  codec_->max_pixels = max_pixel_count;
  // This decoder does not flag a partly decoded frame.
  if (decoder->id == AV_CODEC_ID_MJPEG) codec_->err_recognition |= AV_EF_EXPLODE;
  const int status = scope.check_memory(avcodec_open2(codec_.get(), decoder, nullptr));
  if (status < 0)
    throw Error("cannot start the '", codec_name, "' decoder: ", libav::describe_status(status));
}

std::optional<DecodedFrame> Decoder::decode_frame() {
  // A frame is not reported as lost while the decoder can still return it.
  while (!is_finished_ &&
         (frames_.empty() || pending_packets_.contains(frames_.front().packet_index)))
    decode_packet();
  if (frames_.empty()) return std::nullopt;
  DecodedFrame frame = std::move(frames_.front());
  frames_.pop_front();
  return frame;
}

// A packet that yields no frame is not always a loss: it may hold a second field or a hidden
// reference frame. It counts as lost if it is damaged or may depend on a damaged packet.
template <class Predicate>
std::vector<std::int64_t> Decoder::mark_overdue_packets(const Predicate& is_overdue) {
  std::vector<std::int64_t> lost_indices;
  for (auto& [index, packet] : pending_packets_) {
    if (packet.deadline || !is_overdue(index, packet)) continue;
    packet.deadline = packet_index_ + max_reorder_distance + codec_->has_b_frames;
    if (index <= last_unreliable_index_) lost_indices.push_back(index);
  }
  return lost_indices;
}

void Decoder::decode_packet() {
  const libav::Pointer<AVPacket> packet = demuxer_.read_packet();
  PendingPacket pending;
  if (packet) {
    if (packet->dts != AV_NOPTS_VALUE && packet->dts < std::exchange(previous_dts_, packet->dts))
      ++segment_;
    pending = {packet->pts, packet->duration, segment_};
    // The decoder copies `pts` to the frame, which identifies its packet after reordering.
    packet->pts = ++packet_index_;
  }

  const libav::CallScope scope;
  pending.is_damaged = (packet && packet->size == 0) ||
                       scope.check_memory(avcodec_send_packet(codec_.get(), packet.get())) < 0;
  std::vector<libav::Pointer<AVFrame>> received_frames;
  for (int error_count = 0; error_count <= max_reorder_distance;) {
    auto frame = libav::adopt(av_frame_alloc());
    const int status = scope.check_memory(avcodec_receive_frame(codec_.get(), frame.get()));
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) break;
    if (status >= 0) {
      received_frames.push_back(std::move(frame));
    } else {
      pending.is_damaged = true;
      ++error_count;
    }
  }
  // This decoder reports damage only in its log.
  pending.is_damaged |= codec_->codec_id == AV_CODEC_ID_HEVC && scope.has_logged_error();

  if (packet) {
    if ((packet->flags & AV_PKT_FLAG_KEY) != 0) lacks_reference_ = false;
    lacks_reference_ |= pending.is_damaged || scope.has_logged_error();
    if (lacks_reference_) last_unreliable_index_ = packet_index_;
    // An edit list hides discarded packets.
    if ((packet->flags & AV_PKT_FLAG_DISCARD) == 0) pending_packets_[packet_index_] = pending;
  }
  for (auto& frame : received_frames) accept_frame(std::move(frame));
  std::erase_if(pending_packets_, [&](const auto& entry) {
    return entry.second.deadline && *entry.second.deadline < packet_index_;
  });
  is_finished_ = !packet;
  if (is_finished_) append_lost_frames(mark_overdue_packets([](auto&&...) { return true; }));
}

void Decoder::accept_frame(libav::Pointer<AVFrame> frame) {
  const std::int64_t index = frame->pts;
  const auto entry = pending_packets_.extract(index);
  const PendingPacket packet = entry ? entry.mapped() : PendingPacket{};
  if (packet.deadline) {
    std::erase_if(frames_, [&](const DecodedFrame& other) { return other.packet_index == index; });
    has_faulty_pts_ |= packet.pts != AV_NOPTS_VALUE;
  }
  const bool has_pts = !has_faulty_pts_ && packet.pts != AV_NOPTS_VALUE;
  const bool is_damaged = packet.is_damaged || frame->decode_error_flags != 0 ||
                          (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0;
  if (is_damaged) {
    lacks_reference_ = true;
    last_unreliable_index_ = packet_index_;
  }

  const auto is_overdue = [&](std::int64_t other_index, const PendingPacket& other) {
    if (has_pts && other.pts != AV_NOPTS_VALUE)
      return std::tie(other.segment, other.pts) < std::tie(packet.segment, packet.pts);
    return other_index + (other_index <= last_unreliable_index_ ? 0 : max_reorder_distance) < index;
  };
  std::vector<std::int64_t> lost_indices = mark_overdue_packets(is_overdue);

  const double time_base = av_q2d(demuxer_.get_stream()->time_base);
  const std::int64_t timestamp = has_pts ? packet.pts : frame->pkt_dts;
  std::optional<double> seconds;
  if (timestamp != AV_NOPTS_VALUE) seconds = 1.0 * timestamp * time_base;
  if (seconds && previous_seconds_) {
    const std::size_t missing_count = count_missing_frames(*seconds);
    // Field-coded H.264 has two packets for each frame.
    if (codec_->codec_id == AV_CODEC_ID_H264 && codec_->field_order > AV_FIELD_PROGRESSIVE)
      lost_indices.resize(std::min(lost_indices.size(), missing_count));
    if (demuxer_.has_recent_damage())
      lost_indices.resize(std::max(lost_indices.size(), missing_count), -1);
  }
  previous_seconds_ = seconds;

  append_lost_frames(lost_indices);
  if (is_damaged) frame.reset();
  frames_.push_back({std::move(frame), is_damaged ? "the frame is damaged" : "", seconds,
                     1.0 * packet.duration * time_base});
}

std::size_t Decoder::count_missing_frames(double seconds) const {
  const double count =
      std::round((seconds - *previous_seconds_) / demuxer_.get_frame_duration()) - 1;
  return count > max_missing_frames ? 1 : static_cast<std::size_t>(std::max(count, 0.0));
}

void Decoder::append_lost_frames(const std::vector<std::int64_t>& packet_indices) {
  for (const std::int64_t index : packet_indices)
    frames_.push_back({nullptr, "the frame's data is damaged or missing", std::nullopt, 0, index});
}

}  // namespace fovea
