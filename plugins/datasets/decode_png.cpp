#include <png.h>

#include <bit>
#include <cstddef>
#include <new>
#include <string_view>

#include "datasets/decode_codecs.hpp"

namespace fovea {
namespace {

struct PngReader {
  PngReader() = default;
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr,
      [](png_structp /*png*/, const char* detail) { throw_damaged_file("PNG", detail); },
      [](png_structp /*png*/, const char* /*warning*/) {});
  png_infop info = png_create_info_struct(png);
};

void read_png_bytes(png_structp png, png_bytep output, std::size_t size) {
  auto& remaining = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (remaining.size() < size) throw_damaged_file("PNG");
  remaining.remove_prefix(remaining.copy(reinterpret_cast<char*>(output), size));
}

}  // namespace

void fovea_decode_png(const DecodeRequest& request, StoredImage& image) {
  const PngReader reader;
  const auto& [png, info] = reader;
  if (!info) throw std::bad_alloc();
  std::string_view remaining = request.bytes;
  png_set_read_fn(png, &remaining, read_png_bytes);
  png_read_info(png, info);

  png_set_expand(png);  // a palette to RGB, gray to at least 8 bits, and tRNS to alpha
  png_set_bgr(png);
  if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
  const int pass_count = png_set_interlace_handling(png);
  png_read_update_info(png, info);

  const auto width = static_cast<int>(png_get_image_width(png, info));
  const auto height = static_cast<int>(png_get_image_height(png, info));
  const int type =
      CV_MAKETYPE(png_get_bit_depth(png, info) == 16 ? CV_16U : CV_8U, png_get_channels(png, info));
  request.reserve_memory(width, height, CV_ELEM_SIZE(type));
  image.samples.create(height, width, type);
  for (int pass_index = 0; pass_index < pass_count; ++pass_index) {
    for (int y = 0; y < height; ++y) png_read_row(png, image.samples.ptr(y), nullptr);
  }
  png_read_end(png, info);  // eXIf may follow the pixels

  png_bytep exif = nullptr;
  if (png_uint_32 exif_size = 0; png_get_eXIf_1(png, info, &exif_size, &exif) != 0)
    image.exif.assign(reinterpret_cast<const char*>(exif), exif_size);
}

}  // namespace fovea
