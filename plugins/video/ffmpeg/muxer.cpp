#include "video/ffmpeg/muxer.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <new>
#include <ranges>
#include <string>
#include <utility>

#include "fovea/error.hpp"
#include "video/video_io.hpp"

namespace fovea {
namespace {

constexpr AVRational nanosecond{1, 1'000'000'000};
constexpr std::size_t max_buffered_packets = 32;
constexpr int min_mp4_ticks_per_second = 10'000;
/// AVI has a constant rate, and fills a longer interval with at most this many empty frames.
constexpr std::int64_t max_avi_interval = 60'000;

void check_write_status(int status) {
  if (status < 0) throw FatalError("cannot write the video: ", libav::describe_status(status));
}

}  // namespace

AVRational compute_frame_rate(double duration_ns) {
  constexpr int max_term = 65'535;  // of an MPEG-4 time base
  const double rate = std::clamp(nanoseconds_per_second / duration_ns, 1e-3, 1e3);
  const AVRational ntsc_rate{1000 * static_cast<int>(std::lround(rate * 1.001)), 1001};
  const bool is_ntsc = std::abs(av_q2d(ntsc_rate) / rate - 1) < 1e-6;
  return is_ntsc ? ntsc_rate : av_d2q(static_cast<float>(rate), max_term);
}

Muxer::Muxer(const std::string& path, const AVCodecContext& encoder)
    : is_avi_(path.ends_with(".avi")) {
  const libav::CallScope scope;
  AVFormatContext* format = nullptr;
  check_write_status(
      avformat_alloc_output_context2(&format, nullptr, is_avi_ ? "avi" : "mp4", nullptr));
  format_.reset(format);
  AVStream* stream = avformat_new_stream(format, nullptr);
  if (!stream) throw std::bad_alloc();
  check_write_status(avcodec_parameters_from_context(stream->codecpar, &encoder));
  stream->sample_aspect_ratio = encoder.sample_aspect_ratio;
  check_write_status(avio_open(&format->pb, libav::get_file_url(path).c_str(), AVIO_FLAG_WRITE));
}

void Muxer::write_packet(libav::Pointer<AVPacket> packet) {
  packets_.push_back(std::move(packet));
  if (has_header_ || packets_.size() == max_buffered_packets) flush_packets();
}

void Muxer::write_header() {
  const std::int64_t min_duration = std::ranges::min(
      packets_ | std::views::transform([](const auto& packet) { return packet->duration; }));
  const AVRational rate = compute_frame_rate(static_cast<double>(min_duration));
  AVStream& stream = *format_->streams[0];
  stream.avg_frame_rate = rate;
  // A multiple of the rate keeps a constant rate exact.
  int ticks_per_second = rate.num;
  while (ticks_per_second < min_mp4_ticks_per_second) ticks_per_second *= 10;
  stream.time_base = is_avi_ ? av_inv_q(rate) : AVRational{1, ticks_per_second};
  check_write_status(avformat_write_header(format_.get(), nullptr));
  has_header_ = true;
}

void Muxer::flush_packets() {
  const libav::CallScope scope;
  if (!has_header_) write_header();
  for (const auto& packet : std::exchange(packets_, {})) {
    av_packet_rescale_ts(packet.get(), nanosecond, format_->streams[0]->time_base);
    const std::int64_t max_interval = is_avi_ ? max_avi_interval : INT32_MAX - 1;
    previous_pts_ = std::clamp(packet->pts, previous_pts_ + 1, previous_pts_ + max_interval);
    packet->pts = packet->dts = previous_pts_;
    packet->duration = std::max<std::int64_t>(packet->duration, 1);
    check_write_status(av_write_frame(format_.get(), packet.get()));
  }
}

void Muxer::close() {
  flush_packets();
  const libav::CallScope scope;
  check_write_status(av_write_trailer(format_.get()));
  check_write_status(avio_closep(&format_->pb));
}

}  // namespace fovea
