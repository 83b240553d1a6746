#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "common/image_limits.hpp"
#include "fovea/context.hpp"
#include "fovea/image.hpp"

namespace fovea {

inline void check_pixel_count(Index width, Index height) {
  if (width < 1 || height < 1 || width > max_pixel_count / height) {
    throw Error("the image size is ", width, " x ", height, "; expected 1 pixel to ",
                max_pixel_count / 1'000'000, " megapixels");
  }
}

struct Decoded {
  Tensor pixels;
  bool turned = false;  ///< the file's orientation swapped its width and height
  int reduction = 1;    ///< the pixels are this many times fewer along each side than the file's
  Point size{};         ///< of the upright original, if it was reduced

  Image image() const {
    const Image own = Image::original(pixels);
    return reduction == 1
               ? own
               : Image{pixels, Frame{size.x, size.y}.resized(own.frame.width, own.frame.height)};
  }
  Frame original_frame() const { return reduction == 1 ? image().frame : Frame{size.x, size.y}; }
};

struct DecodeOptions {
  int page = 0;        ///< from 1; with 0, a file of several pages is refused
  int least_side = 0;  ///< above 0, a JPEG is reduced as far as its sides keep this many pixels
};

/// The EXIF-oriented gray or BGR pixels of the file with these bytes, composited on white. Throws
/// Error for an invalid file, and FatalError if memory is exhausted or the codecs cannot be loaded.
Decoded decode_image(const std::filesystem::path& file, std::string_view bytes,
                     const DecodeOptions& options, const Context& context);

/// Unlike OpenCV's decoder, it refuses a file whose pixels are not all there.
Decoded decode_jpeg(std::string_view bytes, int least_side, const Context& context);

/// The orientation code in an EXIF block, from 1 (unchanged) to 8.
std::optional<int> parse_exif_orientation(std::string_view exif);

/// An invalid `orientation` leaves the pixels unchanged.
Decoded apply_orientation(const Tensor& pixels, int orientation);

}  // namespace fovea
