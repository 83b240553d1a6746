#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <new>
#include <opencv2/imgproc.hpp>
#include <optional>
#include <string>
#include <utility>

#include "fovea/error.hpp"
#include "video/ffmpeg/backend.hpp"
#include "video/ffmpeg/color_converter.hpp"
#include "video/ffmpeg/muxer.hpp"

namespace fovea {
namespace {

/// From 2, the finest, to 31.
constexpr int quantizer = 3;
/// Of a pixel aspect ratio in MPEG-4.
constexpr int max_ratio_term = 255;

/// Centers `pixels` on a black image of `size`. `stretch` is their pixel aspect ratio divided by
/// that of the result.
cv::Mat letterbox_image(const cv::Mat& pixels, cv::Size size, double stretch) {
  const double width = pixels.cols * stretch;
  const double scale = std::min(size.width / width, 1.0 * size.height / pixels.rows);
  const cv::Size inner_size(std::max(1, cvRound(width * scale)),
                            std::max(1, cvRound(pixels.rows * scale)));
  if (pixels.size() == size && inner_size == size) return pixels;
  cv::Mat result = cv::Mat::zeros(size, CV_8UC3);
  cv::resize(pixels, result(cv::Rect(cv::Point(size - inner_size) / 2, inner_size)), inner_size, 0,
             0, cv::INTER_AREA);
  return result;
}

/// Returns an encoder that runs on the calling thread and returns one packet for each frame at
/// once. Throws Error if the codec does not support `size`.
libav::Pointer<AVCodecContext> open_encoder(bool is_mp4, cv::Size size, double pixel_aspect_ratio,
                                            double duration_ns) {
  const AVCodecID codec_id = is_mp4 ? AV_CODEC_ID_MPEG4 : AV_CODEC_ID_MJPEG;
  const AVCodec* codec = avcodec_find_encoder(codec_id);
  if (!codec) throw FatalError("FFmpeg has no encoder for '", avcodec_get_name(codec_id), "'");
  const libav::CallScope scope;
  auto encoder = libav::adopt(avcodec_alloc_context3(codec));
  encoder->width = size.width;
  encoder->height = size.height;
  encoder->sample_aspect_ratio = av_d2q(pixel_aspect_ratio, max_ratio_term);
  // The container has the exact timing. MPEG-4 limits the terms of this nominal time base.
  encoder->time_base = av_d2q(av_q2d(av_inv_q(compute_frame_rate(duration_ns))), 65'535);
  encoder->pix_fmt = is_mp4 ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_YUVJ420P;
  encoder->color_range = is_mp4 ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
  encoder->colorspace = AVCOL_SPC_SMPTE170M;
  encoder->color_primaries = AVCOL_PRI_BT709;
  encoder->color_trc = AVCOL_TRC_BT709;
  encoder->flags |= AV_CODEC_FLAG_QSCALE | (is_mp4 ? AV_CODEC_FLAG_GLOBAL_HEADER : 0);
  encoder->global_quality = quantizer * FF_QP2LAMBDA;
  encoder->max_b_frames = 0;
  encoder->thread_count = 1;
  const int status = scope.check_memory(avcodec_open2(encoder.get(), codec, nullptr));
  if (status < 0) {
    throw Error("cannot encode frames of ", size.width, " x ", size.height, " pixels as '",
                codec->name, "': ", libav::describe_status(status));
  }
  return encoder;
}

class FfmpegWriter final : public VideoWriter {
 public:
  FfmpegWriter(std::string path, double frame_rate)
      : path_(std::move(path)), frame_rate_(frame_rate) {}

  void write_frame(const cv::Mat& pixels, const fovea_frame_info& info,
                   std::int64_t stream_id) override {
    const bool keeps_timing = frame_rate_ == 0 && info.duration_ns > 0;
    const double duration_ns =
        keeps_timing
            ? static_cast<double>(info.duration_ns)
            : nanoseconds_per_second / (frame_rate_ > 0 ? frame_rate_ : default_frame_rate);
    const double ratio = std::clamp(info.pixel_aspect_ratio > 0 ? info.pixel_aspect_ratio : 1,
                                    1.0 / max_ratio_term, 1.0 * max_ratio_term);
    if (!muxer_) {
      encoder_ = open_encoder(path_.ends_with(".mp4"), pixels.size(), ratio, duration_ns);
      muxer_.emplace(path_, *encoder_);
      pixel_aspect_ratio_ = ratio;
    }
    auto packet = encode_frame(
        letterbox_image(pixels, {encoder_->width, encoder_->height}, ratio / pixel_aspect_ratio_));

    const auto timestamp_ns = static_cast<double>(info.timestamp_ns);
    if (!keeps_timing || stream_id == 0 || stream_id != stream_id_)
      offset_ns_ = end_ns_ - timestamp_ns;
    stream_id_ = stream_id;
    end_ns_ = timestamp_ns + offset_ns_ + duration_ns;
    packet->pts = std::llround(timestamp_ns + offset_ns_);
    packet->duration = std::llround(duration_ns);
    muxer_->write_packet(std::move(packet));
  }

  void close() override {
    if (muxer_) return muxer_->close();
    std::filesystem::remove(path_);  // no frame could be encoded
  }

 private:
  libav::Pointer<AVPacket> encode_frame(const cv::Mat& pixels) {
    const libav::CallScope scope;
    const auto frame = libav::adopt(av_frame_alloc());
    frame->width = encoder_->width;
    frame->height = encoder_->height;
    frame->format = encoder_->pix_fmt;
    frame->color_range = encoder_->color_range;
    frame->colorspace = encoder_->colorspace;
    frame->sample_aspect_ratio = encoder_->sample_aspect_ratio;
    frame->quality = encoder_->global_quality;
    frame->pts = frame_count_++;
    if (av_frame_get_buffer(frame.get(), 0) < 0) throw std::bad_alloc();
    converter_.convert_from_bgr(pixels, *frame);
    auto packet = libav::adopt(av_packet_alloc());
    int status = avcodec_send_frame(encoder_.get(), frame.get());
    if (status >= 0) status = avcodec_receive_packet(encoder_.get(), packet.get());
    if (status < 0) throw FatalError("cannot encode a frame: ", libav::describe_status(status));
    return packet;
  }

  std::string path_;
  double frame_rate_;
  libav::Pointer<AVCodecContext> encoder_;
  std::optional<Muxer> muxer_;
  ColorConverter converter_;
  double pixel_aspect_ratio_ = 1;
  std::int64_t frame_count_ = 0;
  std::int64_t stream_id_ = 0;
  double offset_ns_ = 0;  ///< from the timestamps of stream `stream_id_` to those in the file
  double end_ns_ = 0;     ///< of the last frame in the file
};

}  // namespace

std::unique_ptr<VideoWriter> open_ffmpeg_writer(const std::string& path, double frame_rate) {
  return std::make_unique<FfmpegWriter>(path, frame_rate);
}

}  // namespace fovea
