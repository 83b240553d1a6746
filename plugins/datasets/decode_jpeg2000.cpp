#include <openjpeg.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <opencv2/core.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/decode_codecs.hpp"

namespace fovea {
namespace {

struct Jpeg2000Input {
  std::string_view bytes;
  std::size_t offset = 0;
};

using Jpeg2000Stream = std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)>;

OPJ_BOOL seek_jpeg2000_input(OPJ_OFF_T offset, void* data) {
  auto& input = *static_cast<Jpeg2000Input*>(data);
  if (offset < 0 || offset > std::ssize(input.bytes)) return OPJ_FALSE;
  input.offset = offset;
  return OPJ_TRUE;
}

Jpeg2000Stream open_jpeg2000_stream(Jpeg2000Input& source) {
  Jpeg2000Stream stream(opj_stream_default_create(OPJ_TRUE), opj_stream_destroy);
  if (!stream) throw std::bad_alloc();
  opj_stream_set_user_data(stream.get(), &source, nullptr);
  opj_stream_set_user_data_length(stream.get(), source.bytes.size());
  opj_stream_set_read_function(stream.get(), [](void* output, OPJ_SIZE_T size, void* data) {
    auto& input = *static_cast<Jpeg2000Input*>(data);
    const std::size_t count = input.bytes.copy(static_cast<char*>(output), size, input.offset);
    input.offset += count;
    return count > 0 ? count : static_cast<OPJ_SIZE_T>(-1);
  });
  opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* data) -> OPJ_OFF_T {
    const auto offset = static_cast<OPJ_OFF_T>(static_cast<Jpeg2000Input*>(data)->offset);
    return seek_jpeg2000_input(offset + count, data) == OPJ_TRUE ? count : -1;
  });
  opj_stream_set_seek_function(stream.get(), seek_jpeg2000_input);
  return stream;
}

/// Interleaves the components as gray or BGR, followed by alpha if there is one.
void interleave_components(const opj_image_t& decoded, StoredImage& image) {
  const std::span components(decoded.comps, std::min(decoded.numcomps, 4U));
  const bool has_alpha = components.size() % 2 == 0;
  const opj_image_comp_t& first = components.front();
  const int depth = first.prec <= 8 ? CV_8U : CV_16U;
  const double white = depth == CV_8U ? 255 : 65535;
  const bool is_ycc = decoded.color_space == OPJ_CLRSPC_SYCC && components.size() >= 3;

  std::vector<cv::Mat> planes;
  for (const opj_image_comp_t& component : components) {
    if (!component.data || component.w != first.w || component.h != first.h ||
        component.sgnd != 0 || component.prec > 16) {
      throw Error("JPEG 2000 component ", planes.size(),
                  " is subsampled, signed or deeper than 16 bits, which is not supported");
    }
    // Deep samples keep their values, as in a 16-bit file, unless they are blended with white.
    const double scale =
        depth == CV_16U && !has_alpha ? 1 : white / (std::ldexp(1, component.prec) - 1);
    cv::Mat(static_cast<int>(first.h), static_cast<int>(first.w), CV_32S, component.data)
        .convertTo(planes.emplace_back(), depth, scale);
  }
  if (!is_ycc && planes.size() >= 3) cv::swap(planes[0], planes[2]);
  cv::merge(planes, image.samples);
  if (is_ycc) {
    const double zero = has_alpha ? (white + 1) / 2 : std::ldexp(1, std::max(first.prec, 8U) - 1);
    const cv::Matx34d to_bgr(1, 1.772, 0, -1.772 * zero,                //
                             1, -0.344136, -0.714136, 1.058272 * zero,  //
                             1, 0, 1.402, -1.402 * zero);
    cv::Mat colors;
    cv::merge(planes.data(), 3, colors);
    cv::transform(colors, colors, to_bgr);
    cv::mixChannels(colors, image.samples, {0, 0, 1, 1, 2, 2});
  }
  constexpr std::uint16_t premultiplied_opacity = 2;  // a channel type of the cdef box
  if (components.back().alpha == premultiplied_opacity) image.alpha_mode = AlphaMode::premultiplied;
}

}  // namespace

void fovea_decode_jpeg2000(const DecodeRequest& request, StoredImage& image) {
  Jpeg2000Input input{request.bytes};
  const Jpeg2000Stream stream = open_jpeg2000_stream(input);
  std::string first_error;
  const std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec(
      opj_create_decompress(request.bytes[0] == '\0' ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K),
      opj_destroy_codec);
  if (!codec) throw std::bad_alloc();
  opj_set_error_handler(
      codec.get(),
      [](const char* text, void* data) {
        auto& error = *static_cast<std::string*>(data);
        if (error.empty()) error = text;
        if (error.ends_with('\n')) error.pop_back();
      },
      &first_error);
  opj_dparameters_t parameters{};
  opj_set_default_decoder_parameters(&parameters);

  opj_image_t* header = nullptr;
  const bool has_header = opj_setup_decoder(codec.get(), &parameters) == OPJ_TRUE &&
                          opj_read_header(stream.get(), codec.get(), &header) == OPJ_TRUE;
  const std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)> decoded(header,
                                                                           opj_image_destroy);
  if (!has_header) throw_damaged_file("JPEG 2000", first_error);
  const Index component_count = decoded->numcomps;
  if (component_count > 4)
    throw Error("the JPEG 2000 file has ", component_count, " components; expected 1 to 4");
  // OpenJPEG holds 32-bit samples for the image and for the current tile.
  request.reserve_memory(decoded->x1 - decoded->x0, decoded->y1 - decoded->y0,
                         component_count * (decoded->comps[0].prec <= 8 ? 1 : 2),
                         component_count * 8);
  if (opj_decode(codec.get(), stream.get(), decoded.get()) != OPJ_TRUE)
    throw_damaged_file("JPEG 2000", first_error);
  if (decoded->color_space == OPJ_CLRSPC_CMYK || decoded->color_space == OPJ_CLRSPC_EYCC)
    throw Error("the JPEG 2000 color space is CMYK or e-sYCC; expected gray, sRGB or sYCC");
  interleave_components(*decoded, image);
}

}  // namespace fovea
