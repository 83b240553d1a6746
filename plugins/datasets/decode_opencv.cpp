// BMP and PNM. OpenCV reports neither a size before it decodes nor a BMP's alpha, so the headers
// are read here.
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <string_view>
#include <system_error>

#include "datasets/decode_codecs.hpp"

namespace fovea {
namespace {

cv::Mat decode_with_opencv(std::string_view bytes, std::string_view format) {
  cv::Mat samples =
      cv::imdecode({reinterpret_cast<const uchar*>(bytes.data()), static_cast<int>(bytes.size())},
                   cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR);
  if (samples.empty()) throw_damaged_file(format);
  if (samples.depth() == CV_32F) cv::patchNaNs(samples);
  return samples;
}

/// Consumes the next integer of a PNM header, and the whitespace and comments before it.
Index parse_pnm_integer(std::string_view& header) {
  const auto skip_to = [&](std::size_t index) {
    header.remove_prefix(std::min(index, header.size()));
  };
  constexpr std::string_view whitespace = " \t\n\v\f\r";
  for (skip_to(header.find_first_not_of(whitespace)); header.starts_with('#');
       skip_to(header.find_first_not_of(whitespace))) {
    skip_to(header.find_first_of("\r\n"));
  }
  Index value = 0;
  const auto [end, error] = std::from_chars(header.data(), header.data() + header.size(), value);
  if (error != std::errc()) throw_damaged_file("PNM");
  skip_to(end - header.data());
  return value;
}

template <class T>
T load_little_endian(const char* data) {
  T value = 0;
  std::memcpy(&value, data, sizeof value);
  return std::endian::native == std::endian::little ? value : std::byteswap(value);
}

template <class T>
T read_bmp_integer(std::string_view bytes, std::size_t offset) {
  if (offset + sizeof(T) > bytes.size()) throw_damaged_file("BMP");
  return load_little_endian<T>(bytes.data() + offset);
}

constexpr std::array<std::uint32_t, 4> bgra_masks{0xff, 0xff00, 0xff0000, 0xff000000};

struct BmpHeader {
  Index width = 0;
  Index height = 0;
  bool is_top_down = false;
  int bits_per_pixel = 0;
  std::array<std::uint32_t, 4> masks{};  ///< of blue, green, red and alpha
};

BmpHeader parse_bmp_header(std::string_view bytes) {
  const auto read_u16 = [&](int offset) { return read_bmp_integer<std::uint16_t>(bytes, offset); };
  const auto read_u32 = [&](int offset) { return read_bmp_integer<std::uint32_t>(bytes, offset); };
  const std::uint32_t header_size = read_u32(14);
  if (header_size == 12) return {read_u16(18), read_u16(20)};  // OS/2
  const Index height = static_cast<std::int32_t>(read_u32(22));
  BmpHeader header{read_u32(18), std::abs(height), height < 0, read_u16(28)};
  enum Compression : std::uint8_t { rgb = 0, bit_fields = 3, alpha_bit_fields = 6 };
  const std::uint32_t compression = read_u32(30);
  if (compression == rgb && header.bits_per_pixel == 32) {
    // The fourth byte is reserved, but Pillow, OpenCV and FFmpeg store alpha in it.
    header.masks = bgra_masks;
  } else if (compression == bit_fields || compression == alpha_bit_fields) {
    const bool has_alpha_mask = header_size >= 56 || compression == alpha_bit_fields;
    header.masks = {read_u32(62), read_u32(58), read_u32(54), has_alpha_mask ? read_u32(66) : 0};
  }
  return header;
}

/// Decodes pixels of type `Word` that the header's masks divide into channels.
template <class Word>
cv::Mat decode_bmp_bit_fields(std::string_view bytes, const BmpHeader& header) {
  const Index row_bytes = (header.width * Index{sizeof(Word)} + 3) / 4 * 4;
  const Index data_offset = read_bmp_integer<std::uint32_t>(bytes, 10);
  if (data_offset + header.height * row_bytes > std::ssize(bytes)) throw_damaged_file("BMP");
  const auto read_word = [&](Index x, Index y) {
    return load_little_endian<Word>(bytes.data() + data_offset + y * row_bytes + x * sizeof(Word));
  };

  const std::array masks = header.masks;
  Word any_bits = 0;
  Word all_bits = std::numeric_limits<Word>::max();
  for (Index y = 0; y < header.height; ++y) {
    for (Index x = 0; x < header.width; ++x) {
      any_bits |= read_word(x, y);
      all_bits &= read_word(x, y);
    }
  }
  // Programs that do not use alpha leave it at 0.
  const bool is_opaque = (any_bits & masks[3]) == 0 || (all_bits & masks[3]) == masks[3];
  if (is_opaque && std::equal(masks.begin(), masks.end() - 1, bgra_masks.begin()))
    return decode_with_opencv(bytes, "BMP");

  // Each field is reduced to its highest 8 bits, and a table scales those to the range of a byte.
  std::array<int, 4> shifts{};
  std::array<std::array<std::uint8_t, 256>, 4> tables{};
  for (std::size_t channel = 0; channel < 4; ++channel) {
    const std::uint32_t mask = masks[channel];
    if (mask == 0) continue;
    shifts[channel] = std::max(std::countr_zero(mask), std::bit_width(mask) - 8);
    const std::uint32_t max_value = mask >> shifts[channel];
    for (std::uint32_t value = 0; value <= max_value; ++value)
      tables[channel][value] = static_cast<std::uint8_t>((value * 255 + max_value / 2) / max_value);
  }
  if (is_opaque) tables[3].fill(255);

  cv::Mat4b samples(static_cast<int>(header.height), static_cast<int>(header.width));
  for (int y = 0; y < samples.rows; ++y) {
    cv::Vec4b* row = samples[header.is_top_down ? y : samples.rows - 1 - y];
    for (Index x = 0; x < header.width; ++x) {
      const Word word = read_word(x, y);
      for (int channel = 0; channel < 4; ++channel)
        row[x][channel] = tables[channel][(word & masks[channel]) >> shifts[channel]];
    }
  }
  return samples;
}

}  // namespace

void fovea_decode_bmp(const DecodeRequest& request, StoredImage& image) {
  const BmpHeader header = parse_bmp_header(request.bytes);
  request.reserve_memory(header.width, header.height, 4);
  const bool has_masks = header.masks[0] != 0;
  if (has_masks && header.bits_per_pixel == 32)
    image.samples = decode_bmp_bit_fields<std::uint32_t>(request.bytes, header);
  else if (header.masks[3] != 0 && header.bits_per_pixel == 16)
    image.samples = decode_bmp_bit_fields<std::uint16_t>(request.bytes, header);
  else
    image.samples = decode_with_opencv(request.bytes, "BMP");
}

void fovea_decode_pnm(const DecodeRequest& request, StoredImage& image) {
  const char variant = request.bytes[1];
  std::string_view header = request.bytes.substr(2);
  const Index width = parse_pnm_integer(header);
  const Index height = parse_pnm_integer(header);
  Index bytes_per_pixel = std::string_view("36F").contains(variant) ? 3 : 1;
  if (variant == 'F' || variant == 'f')
    bytes_per_pixel *= sizeof(float);
  else if (variant != '1' && variant != '4' && parse_pnm_integer(header) > 255)
    bytes_per_pixel *= 2;
  request.reserve_memory(width, height, bytes_per_pixel);
  image.samples = decode_with_opencv(request.bytes, "PNM");
}

}  // namespace fovea
