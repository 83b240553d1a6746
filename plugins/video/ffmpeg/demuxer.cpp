#include "video/ffmpeg/demuxer.hpp"

#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>

extern "C" {
#include <libavutil/opt.h>
}

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <new>
#include <span>
#include <string_view>
#include <utility>

#include "fovea/error.hpp"
#include "video/video_io.hpp"

namespace fovea {
namespace {

/// Self-contained formats only: playlists, concat scripts and image sequences open other files.
constexpr const char* allowed_formats =
    "asf,avi,dhav,dv,flv,gif,h264,hevc,ivf,live_flv,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,"
    "mxf,nut,ogg,rm,wtv,yuv4mpegpipe";

/// In packets. It covers the read-ahead of probing, parsing and frame reordering.
constexpr int damage_window_size = 64;
constexpr int max_consecutive_read_errors = 1000;
constexpr int avi_chunk_header_size = 8;

libav::Pointer<AVFormatContext> open_input(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) throw Error("there is no such file");
  const libav::CallScope scope;
  auto unopened = libav::adopt(avformat_alloc_context());
  if (av_opt_set(unopened.get(), "protocol_whitelist", "file", 0) < 0 ||
      av_opt_set(unopened.get(), "format_whitelist", allowed_formats, 0) < 0)
    throw std::bad_alloc();
  AVFormatContext* format = unopened.release();  // avformat_open_input frees it on failure
  const int status = scope.check_memory(
      avformat_open_input(&format, libav::get_file_url(path).c_str(), nullptr, nullptr));
  if (status == AVERROR(EINVAL)) throw Error("the file is not in a supported video format");
  if (status < 0) throw Error("cannot open the video: ", libav::describe_status(status));
  return libav::adopt(format);
}

/// Returns the duration that the header of a truncated ASF file declares, in seconds, or nothing
/// for a complete file. The demuxer discards that duration and reports no error.
std::optional<double> read_truncated_asf_duration(AVIOContext* file) {
  constexpr std::string_view file_properties_guid(
      "\xa1\xdc\xab\x8c\x47\xa9\xcf\x11\x8e\xe4\x00\xc0\x0c\x20\x53\x65", 16);
  constexpr std::size_t max_header_size = 1 << 20;
  const libav::CallScope scope;
  std::string header(max_header_size, '\0');
  avio_seek(file, 0, SEEK_SET);
  avio_read(file, reinterpret_cast<unsigned char*>(header.data()), max_header_size);
  const std::size_t object_offset = header.find(file_properties_guid);
  if (object_offset == std::string::npos) return std::nullopt;
  const auto read_field = [&](std::int64_t offset) {
    avio_seek(file, static_cast<std::int64_t>(object_offset) + offset, SEEK_SET);
    return avio_rl64(file);
  };
  const std::uint64_t file_size = read_field(40);
  const double play_seconds = static_cast<double>(read_field(64)) / 1e7;
  const double preroll_seconds = static_cast<double>(read_field(80)) / 1e3;
  const bool is_broadcast = (read_field(88) & 1) != 0;
  if (is_broadcast || std::cmp_less_equal(file_size, avio_size(file))) return std::nullopt;
  return play_seconds - preroll_seconds;
}

}  // namespace

Demuxer::Demuxer(const std::string& path)
    : format_(open_input(path)), is_avi_(format_->iformat == av_find_input_format("avi")) {
  check_pixel_count();  // before probing, which decodes frames
  const libav::CallScope scope(format_.get());
  scope.check_memory(avformat_find_stream_info(format_.get(), nullptr));
  if (scope.has_logged_error()) record_damage();
  check_pixel_count();
  const int index = av_find_best_stream(format_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
  if (index < 0) throw Error("the file has no video stream");
  stream_ = format_->streams[index];
  const AVRational rate = av_guess_frame_rate(format_.get(), stream_, nullptr);
  frame_duration_ = 1 / (rate.num > 0 && rate.den > 0 ? av_q2d(rate) : default_frame_rate);
}

void Demuxer::check_pixel_count() const {
  for (const AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    const AVCodecParameters& parameters = *stream->codecpar;
    if (std::int64_t{parameters.width} * parameters.height <= max_pixel_count) continue;
    throw Error("the video has ", parameters.width, " x ", parameters.height,
                " pixels, and the limit is ", max_pixel_count / 1'000'000, " megapixels");
  }
}

void Demuxer::record_damage() {
  damage_window_end_ = packet_count_ + damage_window_size;
}

libav::Pointer<AVPacket> Demuxer::read_stored_packet() {
  auto packet = libav::adopt(av_packet_alloc());
  for (int error_count = 0; error_count < max_consecutive_read_errors;) {
    const libav::CallScope scope(format_.get());
    av_packet_unref(packet.get());
    const int status = scope.check_memory(av_read_frame(format_.get(), packet.get()));
    if (scope.has_logged_error() || (packet->flags & AV_PKT_FLAG_CORRUPT) != 0) record_damage();
    if (status == AVERROR_EOF) break;
    if (status < 0) {
      record_damage();
      ++error_count;
      continue;
    }
    const std::int64_t timestamp = std::max(packet->pts, packet->dts);
    const double time_base = av_q2d(format_->streams[packet->stream_index]->time_base);
    end_seconds_ = std::max(end_seconds_, (1.0 * timestamp + 1.0 * packet->duration) * time_base);
    if (packet->stream_index != stream_->index || packet->size == 0) continue;
    ++packet_count_;
    return packet;
  }
  detect_truncation();
  return nullptr;
}

libav::Pointer<AVPacket> Demuxer::read_packet() {
  if (!next_packet_) next_packet_ = read_stored_packet();
  // AVI has no timestamps. Its demuxer silently skips a chunk with a damaged header and counts on,
  // so only the index shows the loss.
  if (is_avi_ && next_packet_) {
    const std::int64_t position = next_packet_->pos - avi_chunk_header_size;
    const AVIndexEntry* entry = avformat_index_get_entry(stream_, next_index_entry_);
    if (entry && entry->pos <= position) {
      ++next_index_entry_;
      if (entry->pos + entry->size < position) return libav::adopt(av_packet_alloc());
      if (next_packet_->dts != AV_NOPTS_VALUE) next_packet_->dts = entry->timestamp;
    }
  }
  if (is_avi_ && next_packet_) next_packet_->pts = AV_NOPTS_VALUE;
  return std::move(next_packet_);
}

void Demuxer::detect_truncation() {
  const int entry_count = avformat_index_get_entries_count(stream_);
  const AVIndexEntry* last_entry = avformat_index_get_entry(stream_, entry_count - 1);
  if (last_entry && last_entry->pos >= avio_size(format_->pb)) record_damage();
  double declared_seconds = 1.0 * format_->duration / AV_TIME_BASE;
  // The AVI demuxer reduces the duration in proportion to the missing bytes.
  if (is_avi_ && stream_->duration < stream_->nb_frames) {
    declared_seconds = 1.0 * stream_->nb_frames * av_q2d(stream_->time_base);
    record_damage();
  }
  if (format_->iformat == av_find_input_format("asf")) {
    if (const auto seconds = read_truncated_asf_duration(format_->pb)) {
      declared_seconds = *seconds;
      record_damage();
    }
  }
  if (!has_recent_damage() || declared_seconds - end_seconds_ < frame_duration_ / 2) return;
  record_damage();
  truncation_error_ = message("the video is truncated: its data ends after ", end_seconds_, " of ",
                              declared_seconds, " seconds");
}

}  // namespace fovea
