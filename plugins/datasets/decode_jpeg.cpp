// jpeglib.h needs FILE, and jerror.h needs jpeglib.h.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "datasets/decode.hpp"

namespace fovea {
namespace {

constexpr int exif_marker = JPEG_APP0 + 1;

[[noreturn]] void throw_error(j_common_ptr decoder) {
  const int code = decoder->err->msg_code;
  if (code == JERR_OUT_OF_MEMORY || code == JERR_NO_BACKING_STORE) throw std::bad_alloc();
  std::array<char, JMSG_LENGTH_MAX> text{};
  decoder->err->format_message(decoder, text.data());
  throw Error("the JPEG is damaged or cut short (", text.data(), ")");
}

/// libjpeg only warns when it has to invent pixels. A baseline file that merely lacks its end
/// marker is whole; in a progressive one, later scans may be missing.
void throw_on_lost_pixels(j_common_ptr decoder, int level) {
  const int code = decoder->err->msg_code;
  const bool progressive = reinterpret_cast<j_decompress_ptr>(decoder)->progressive_mode != 0;
  if (level < 0 && (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
                    code == JWRN_MUST_RESYNC || (code == JWRN_JPEG_EOF && progressive))) {
    throw_error(decoder);
  }
}

int get_jpeg_orientation(const jpeg_decompress_struct& decoder) {
  for (jpeg_saved_marker_ptr marker = decoder.marker_list; marker; marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (const auto orientation = parse_exif_orientation(block)) return *orientation;
  }
  return 1;
}

/// Adobe's programs store the inks inverted, and say so with a marker.
Tensor cmyk_to_bgr(const Tensor& cmyk, bool inverted) {
  Array<std::uint8_t> bgr({cmyk.shape()[0], cmyk.shape()[1], 3});
  const auto inks = cmyk.values<std::uint8_t>();
  const auto light = [&](Index i) { return inverted ? inks[i] : 255 - inks[i]; };
  for (Index pixel = 0; pixel < cmyk.size() / 4; ++pixel) {
    for (Index c = 0; c < 3; ++c)
      bgr[3 * pixel + c] = (light(4 * pixel + 2 - c) * light(4 * pixel + 3) + 127) / 255;
  }
  return std::move(bgr).freeze();
}

}  // namespace

Decoded decode_jpeg(std::string_view bytes, int least_side, const Context& context) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct decoder{};
  decoder.err = jpeg_std_error(&errors);
  errors.error_exit = throw_error;
  errors.emit_message = throw_on_lost_pixels;
  jpeg_create_decompress(&decoder);
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> guard(
      &decoder, jpeg_destroy_decompress);

  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&decoder, exif_marker, 0xffff);
  jpeg_read_header(&decoder, TRUE);
  check_pixel_count(decoder.image_width, decoder.image_height);
  if (decoder.num_components == 2 || decoder.num_components > 4)
    throw Error("the JPEG has ", decoder.num_components, " channels");
  if (decoder.num_components == 3) decoder.out_color_space = JCS_EXT_BGR;
  int reduction = 1;
  const Index shorter = std::min(decoder.image_width, decoder.image_height);
  while (least_side > 0 && reduction < 8 && shorter / (2 * reduction) >= least_side) reduction *= 2;
  decoder.scale_num = 1;
  decoder.scale_denom = reduction;
  // With several scans, all coefficients are buffered at two bytes each. Rotation and conversion
  // from CMYK take a copy.
  const int orientation = get_jpeg_orientation(decoder);
  const Index values = Index{decoder.image_width} * decoder.image_height * decoder.num_components;
  const bool needs_copy = orientation > 1 || decoder.num_components == 4;
  context.reserve((jpeg_has_multiple_scans(&decoder) != 0 ? 2 * values : 0) +
                  (needs_copy ? 2 : 1) * values / (reduction * reduction));
  jpeg_start_decompress(&decoder);

  Array<std::uint8_t> decoded(
      {decoder.output_height, decoder.output_width, decoder.output_components});
  while (decoder.output_scanline < decoder.output_height) {
    JSAMPROW row = &decoded.matrix()(decoder.output_scanline, 0);
    jpeg_read_scanlines(&decoder, &row, 1);
  }
  Tensor pixels = std::move(decoded).freeze();
  if (decoder.output_components == 4) pixels = cmyk_to_bgr(pixels, decoder.saw_Adobe_marker != 0);
  Decoded result = apply_orientation(pixels, orientation);
  result.reduction = reduction;
  result.size = {1.0 * decoder.image_width, 1.0 * decoder.image_height};
  if (result.turned) std::swap(result.size.x, result.size.y);
  return result;
}

}  // namespace fovea
