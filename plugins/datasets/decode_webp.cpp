#include <webp/decode.h>
#include <webp/demux.h>

#include <cstdint>
#include <memory>
#include <new>
#include <string>

#include "datasets/decode_codecs.hpp"

namespace fovea {
namespace {

void check_webp_status(VP8StatusCode status) {
  if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status != VP8_STATUS_OK) throw_damaged_file("WebP");
}

std::string read_webp_exif(const WebPData& data) {
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> demuxer(WebPDemux(&data),
                                                                         WebPDemuxDelete);
  if (!demuxer) throw_damaged_file("WebP");
  WebPChunkIterator iterator{};
  if (WebPDemuxGetChunk(demuxer.get(), "EXIF", 1, &iterator) == 0) return {};
  const WebPData chunk = iterator.chunk;
  WebPDemuxReleaseChunkIterator(&iterator);
  return {reinterpret_cast<const char*>(chunk.bytes), chunk.size};
}

}  // namespace

void fovea_decode_webp(const DecodeRequest& request, StoredImage& image) {
  const WebPData data{reinterpret_cast<const std::uint8_t*>(request.bytes.data()),
                      request.bytes.size()};
  WebPDecoderConfig config{};
  if (WebPInitDecoderConfig(&config) == 0) throw FatalError("libwebp has an incompatible version");
  check_webp_status(WebPGetFeatures(data.bytes, data.size, &config.input));
  const WebPBitstreamFeatures& header = config.input;
  if (header.has_animation != 0)
    throw Error("the WebP file is an animation; expected a still image");

  const int channel_count = header.has_alpha != 0 ? 4 : 3;
  // The lossless decoder, which also decodes the alpha of lossy files, buffers 32-bit pixels.
  request.reserve_memory(header.width, header.height, channel_count, 4);
  image.samples.create(header.height, header.width, CV_8UC(channel_count));
  config.output.colorspace = header.has_alpha != 0 ? MODE_BGRA : MODE_BGR;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {image.samples.data, header.width * channel_count,
                          image.samples.total() * channel_count};
  check_webp_status(WebPDecode(data.bytes, data.size, &config));
  image.exif = read_webp_exif(data);
}

}  // namespace fovea
