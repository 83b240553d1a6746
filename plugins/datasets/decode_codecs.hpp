// The decoders of every format but JPEG. They form the module codecs.so, which is loaded on first
// use because loading its libraries takes longer than a prediction.
#pragma once

#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

#include "datasets/decode.hpp"
#include "fovea/alpha.hpp"

namespace fovea {

struct DecodeRequest {
  std::string_view bytes;
  int page = 0;  ///< see DecodeOptions
  Context context;

  /// Call once, after reading the header and before allocating. Checks the size, then reserves the
  /// file, the samples, one copy of them for compositing or rotation, and the codec's buffers.
  void reserve_memory(Index width, Index height, Index bytes_per_pixel,
                      Index codec_bytes_per_pixel = 0, Index codec_bytes = 0) const {
    check_pixel_count(width, height);
    context.reserve(std::ssize(bytes) + codec_bytes +
                    width * height * (2 * bytes_per_pixel + codec_bytes_per_pixel));
  }
};

/// An image before compositing and rotation.
struct StoredImage {
  cv::Mat samples;  ///< gray or BGR, optionally followed by alpha; u8, u16 or f32
  AlphaMode alpha_mode = AlphaMode::straight;
  std::string exif;
  int orientation = 1;  ///< EXIF's code, if `exif` has none
};

/// Throws Error for an invalid file, and std::bad_alloc if the codec reports exhausted memory.
using DecodeFunction = void(const DecodeRequest& request, StoredImage& image);

extern "C" {
FOVEA_EXPORT DecodeFunction fovea_decode_bmp;
FOVEA_EXPORT DecodeFunction fovea_decode_jpeg2000;
FOVEA_EXPORT DecodeFunction fovea_decode_png;
FOVEA_EXPORT DecodeFunction fovea_decode_pnm;
FOVEA_EXPORT DecodeFunction fovea_decode_tiff;
FOVEA_EXPORT DecodeFunction fovea_decode_webp;
}

/// `detail` is the codec's message, and may be empty.
[[noreturn]] inline void throw_damaged_file(std::string_view format, std::string_view detail = {}) {
  throw Error("the ", format, " file is damaged or truncated",
              detail.empty() ? "" : message(" (", detail, ")"));
}

}  // namespace fovea
