#include "datasets/decode.hpp"

#include <libexif/exif-data.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <new>
#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "common/modules.hpp"
#include "datasets/decode_codecs.hpp"
#include "datasets/file_kinds.hpp"
#include "fovea/alpha.hpp"
#include "fovea/opencv.hpp"

namespace fovea {
namespace {

/// The name of the DecodeFunction for a file that starts with `bytes`.
const char* get_decoder_symbol(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\x89PNG")) return "fovea_decode_png";
  if (is_tiff(bytes)) return "fovea_decode_tiff";
  if (bytes.starts_with("RIFF") && bytes.substr(0, 12).ends_with("WEBP"))
    return "fovea_decode_webp";
  if (bytes.starts_with("\0\0\0\x0cjP  "sv) || bytes.starts_with("\xff\x4f\xff\x51"))
    return "fovea_decode_jpeg2000";
  if (bytes.starts_with("BM")) return "fovea_decode_bmp";
  if (bytes.size() > 2 && bytes[0] == 'P' && "123456Ff"sv.contains(bytes[1]))
    return "fovea_decode_pnm";
  throw Error("the file is not JPEG, PNG, BMP, TIFF, WebP, PNM or JPEG 2000");
}

Decoded decode_with_codec_module(const DecodeRequest& request) {
  auto* decode = reinterpret_cast<DecodeFunction*>(load_module_symbol(
      "datasets/codecs.so", get_decoder_symbol(request.bytes), "the image codecs"));
  StoredImage stored;
  decode(request, stored);
  const Tensor opaque = composite_on_white(as_tensor(stored.samples), stored.alpha_mode);
  stored.samples.release();
  return apply_orientation(opaque,
                           parse_exif_orientation(stored.exif).value_or(stored.orientation));
}

}  // namespace

std::optional<int> parse_exif_orientation(std::string_view exif) {
  if (exif.empty()) return std::nullopt;
  // libexif requires JPEG's prefix, which PNG and WebP omit.
  constexpr std::string_view prefix("Exif\0\0", 6);
  const std::string block = std::string(exif.starts_with(prefix) ? "" : prefix).append(exif);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> parsed(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()),
      exif_data_unref);
  if (!parsed) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(parsed->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return std::nullopt;
  return exif_get_short(entry->data, exif_data_get_byte_order(parsed.get()));
}

Decoded apply_orientation(const Tensor& pixels, int orientation) {
  if (orientation < 2 || orientation > 8) return {pixels};
  const bool is_transposed = orientation >= 5;
  cv::Mat oriented;
  if (is_transposed) cv::transpose(as_mat(pixels), oriented);
  // Codes 2 to 4 and 6 to 8 then flip horizontally, along both axes, and vertically.
  if (const int flip_index = (orientation - 1) % 4; flip_index > 0) {
    cv::flip(is_transposed ? oriented : as_mat(pixels), oriented,
             std::array{1, -1, 0}[flip_index - 1]);
  }
  return {as_tensor(oriented), is_transposed};
}

Decoded decode_image(const std::filesystem::path& file, std::string_view bytes,
                     const DecodeOptions& options, const Context& context) {
  if (bytes.empty()) throw Error("the file is empty");
  errno = 0;
  try {
    return is_jpeg(bytes) ? decode_jpeg(bytes, options.least_side, context)
                          : decode_with_codec_module({bytes, options.page, context});
  } catch (const Error&) {
    // Some codecs report a failed allocation as a damaged file, which leaves only errno to tell.
    if (errno != ENOMEM) throw;
  } catch (const cv::Exception& error) {
    if (error.code != cv::Error::StsNoMem) throw Error("cannot decode the image: ", error.err);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): reported below
  }
  throw FatalError("out of memory while decoding ", file.string());
}

}  // namespace fovea
