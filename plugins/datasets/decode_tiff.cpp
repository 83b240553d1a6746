#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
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

/// The largest decompressed strip or tile: an image at the pixel limit with four floats per pixel.
constexpr Index max_tiff_block_bytes = max_pixel_count * 16;

/// A TIFF in memory, with libtiff's diagnostics.
class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes) : bytes_(bytes) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), handle_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), handle_warning, this);
    tiff_.reset(TIFFClientOpenExt(
        "TIFF", "r", this, read_bytes, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; },
        seek_offset, [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return get_file(self).bytes_.size(); }, map_bytes,
        [](thandle_t, void*, toff_t) {}, options.get()));
    if (!tiff_) throw_damaged_file("TIFF", first_error_);
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get_handle() const { return tiff_.get(); }

  /// libtiff reports a missing ExtraSamples tag as one that lists unspecified samples.
  bool lacks_extra_samples_tag() const { return lacks_extra_samples_tag_; }

  template <class T>
  T get_field(ttag_t tag, T fallback = {}) const {
    TIFFGetFieldDefaulted(get_handle(), tag, &fallback);
    return fallback;
  }

  /// `page` is as in DecodeOptions. Errors that libtiff has recovered from so far are discarded.
  void select_page(int page) {
    if (const Index page_count = TIFFNumberOfDirectories(get_handle()); page_count > 1) {
      if (page == 0 || page > page_count) {
        throw Error("the TIFF file has ", page_count, " pages, and the data source's 'page' is ",
                    page, "; expected 1 to ", page_count);
      }
      lacks_extra_samples_tag_ = false;
      if (TIFFSetDirectory(get_handle(), page - 1) == 0) throw_damaged_file("TIFF", first_error_);
    }
    first_error_.clear();
  }

  /// Codecs can return success after an error, with undefined pixels.
  void check_result(bool has_succeeded) const {
    if (!has_succeeded || !first_error_.empty()) throw_damaged_file("TIFF", first_error_);
  }

 private:
  static TiffFile& get_file(void* self) { return *static_cast<TiffFile*>(self); }

  static tmsize_t read_bytes(thandle_t self, void* output, tmsize_t size) {
    TiffFile& file = get_file(self);
    if (file.offset_ >= file.bytes_.size()) return 0;
    const std::size_t count = file.bytes_.copy(static_cast<char*>(output), size, file.offset_);
    file.offset_ += count;
    return static_cast<tmsize_t>(count);
  }

  static toff_t seek_offset(thandle_t self, toff_t offset, int whence) {
    TiffFile& file = get_file(self);
    if (whence != SEEK_CUR) file.offset_ = whence == SEEK_END ? file.bytes_.size() : 0;
    return file.offset_ += offset;
  }

  static int map_bytes(thandle_t self, void** data, toff_t* size) {
    *data = const_cast<char*>(get_file(self).bytes_.data());
    *size = get_file(self).bytes_.size();
    return 1;
  }

  [[gnu::format(printf, 1, 0)]] static std::string format_message(const char* format,
                                                                  va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    return text.data();
  }

  static int handle_error(TIFF* /*tiff*/, void* self, const char* /*function*/, const char* format,
                          va_list arguments) {
    std::string& error = get_file(self).first_error_;
    if (error.empty()) error = format_message(format, arguments);
    return 1;
  }

  static int handle_warning(TIFF* /*tiff*/, void* self, const char* /*function*/,
                            const char* format, va_list arguments) {
    TiffFile& file = get_file(self);
    const std::string text = format_message(format, arguments);
    file.lacks_extra_samples_tag_ |= text.contains("Defining non-color channels as ExtraSamples");
    // The JPEG, fax and PackBits codecs only warn when they lose pixels.
    for (const char* pattern : {"Premature EO", "premature end", "bad Huffman code",
                                "Line length mismatch", "bytes to avoid buffer overrun"}) {
      if (file.first_error_.empty() && text.contains(pattern)) file.first_error_ = text;
    }
    return 1;
  }

  std::string_view bytes_;
  toff_t offset_ = 0;
  std::string first_error_;
  bool lacks_extra_samples_tag_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

/// The geometry and sample format of the selected page. A block is a strip or a tile.
struct TiffLayout {
  explicit TiffLayout(const TiffFile& file)
      : photometric(file.get_field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)),
        is_tiled(TIFFIsTiled(file.get_handle()) != 0),
        is_planar(file.get_field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
    TIFF* tiff = file.get_handle();
    if (photometric == PHOTOMETRIC_LOGLUV)
      TIFFSetField(tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
    bit_count = file.get_field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    sample_format = file.get_field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    sample_count = file.get_field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);

    const auto read_size = [&](ttag_t width_tag, ttag_t height_tag) {
      const auto width = file.get_field<std::uint32_t>(width_tag);
      const auto height = file.get_field<std::uint32_t>(height_tag);
      check_pixel_count(width, height);
      return cv::Size(static_cast<int>(width), static_cast<int>(height));
    };
    size = read_size(TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH);
    const Index strip_height = file.get_field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP);
    block_size = is_tiled ? read_size(TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH)
                          : cv::Size(size.width, std::clamp<Index>(strip_height, 1, size.height));
    block_bytes = is_tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    if (is_packed() && block_bytes <= max_tiff_block_bytes)  // a second buffer holds the expansion
      block_bytes += block_bytes * (bit_count < 8 ? 8 : 16) / bit_count;
    if (block_bytes > max_tiff_block_bytes || sample_count > CV_CN_MAX) {
      throw Error("the TIFF file has ", sample_count, " samples per pixel and blocks of ",
                  block_bytes, " bytes; expected at most ", CV_CN_MAX, " and ",
                  max_tiff_block_bytes);
    }
  }

  /// Whether samples are narrower than the element type that holds them.
  bool is_packed() const { return bit_count % 8 != 0; }

  /// The OpenCV element type of unpacked samples.
  int get_depth() const {
    const bool is_signed = sample_format == SAMPLEFORMAT_INT;
    if (sample_format == SAMPLEFORMAT_IEEEFP) {
      if (bit_count == 16) return CV_16F;
      if (bit_count == 32) return CV_32F;
      if (bit_count == 64) return CV_64F;
    } else if (sample_format <= SAMPLEFORMAT_VOID && !(is_signed && is_packed())) {
      if (bit_count <= 8) return is_signed ? CV_8S : CV_8U;
      if (bit_count <= 16) return is_signed ? CV_16S : CV_16U;
      if (bit_count == 32) return CV_32S;
    }
    throw Error("TIFF samples with BitsPerSample ", bit_count, " and SampleFormat ", sample_format,
                " are not supported");
  }

  int photometric = 0;
  bool is_tiled = false;
  bool is_planar = false;
  int bit_count = 0;
  int sample_format = 0;
  int sample_count = 0;
  cv::Size size;
  cv::Size block_size;
  Index block_bytes = 0;
};

/// Expands rows of `bit_count`-bit samples, most significant bit first, to the full range of T.
template <class T>
void unpack_tiff_bits(const std::uint8_t* input, int bit_count, cv::Mat& block) {
  const std::uint32_t max_value = (1U << bit_count) - 1;
  const float scale = detail::white_level<T> / static_cast<float>(max_value);
  for (int y = 0; y < block.rows; ++y) {
    std::uint32_t bits = 0;
    int available_count = 0;
    for (T& sample : std::span(block.ptr<T>(y), Index{block.cols} * block.channels())) {
      for (; available_count < bit_count; available_count += 8) bits = bits << 8 | *input++;
      available_count -= bit_count;
      sample =
          cv::saturate_cast<T>(scale * static_cast<float>(bits >> available_count & max_value));
    }
  }
}

/// Decodes the strip or tile that holds `area` into `buffer`. `block` is either a view of `buffer`
/// or, for packed samples, receives them unpacked.
void read_tiff_block(const TiffFile& file, const TiffLayout& layout, const cv::Rect& area,
                     int plane, Matrix<std::uint8_t> buffer, cv::Mat& block) {
  TIFF* tiff = file.get_handle();
  const tmsize_t capacity = buffer.rows * buffer.cols;
  const tmsize_t byte_count =
      layout.is_tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, area.x, area.y, 0, plane),
                                            buffer.data, capacity)
                      : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, area.y, plane),
                                             buffer.data, capacity);
  file.check_result(byte_count >= area.height * buffer.cols);
  if (!layout.is_packed()) return;
  cv::Mat rows = block.rowRange(0, area.height);
  if (block.depth() == CV_8U)
    unpack_tiff_bits<std::uint8_t>(buffer.data, layout.bit_count, rows);
  else
    unpack_tiff_bits<std::uint16_t>(buffer.data, layout.bit_count, rows);
}

/// Reads the page into a matrix whose channel i is the sample `sample_indices[i]`.
cv::Mat read_tiff_samples(const TiffFile& file, const TiffLayout& layout,
                          const std::vector<int>& sample_indices) {
  // cv::mixChannels does not support CV_16F, so those samples are copied as integers.
  const int depth = layout.get_depth() == CV_16F ? CV_16U : layout.get_depth();
  const int channel_count = static_cast<int>(sample_indices.size());
  const int block_type = CV_MAKETYPE(depth, layout.is_planar ? 1 : layout.sample_count);
  const Index row_bytes =
      (Index{layout.block_size.width} * CV_MAT_CN(block_type) * layout.bit_count + 7) / 8;
  cv::Mat samples(layout.size, CV_MAKETYPE(depth, channel_count));
  Array<std::uint8_t> buffer({layout.block_size.height, row_bytes});
  cv::Mat block = layout.is_packed() ? cv::Mat(layout.block_size, block_type)
                                     : cv::Mat(layout.block_size, block_type, buffer.data());

  for (int plane = 0; plane < (layout.is_planar ? layout.sample_count : 1); ++plane) {
    std::vector<int> channel_pairs;
    for (int channel = 0; channel < channel_count; ++channel) {
      if (!layout.is_planar || sample_indices[channel] == plane)
        channel_pairs.append_range(std::array{sample_indices[channel] - plane, channel});
    }
    if (channel_pairs.empty()) continue;
    for (int y = 0; y < samples.rows; y += block.rows) {
      for (int x = 0; x < samples.cols; x += block.cols) {
        const cv::Rect area = cv::Rect({x, y}, block.size()) & cv::Rect({}, samples.size());
        read_tiff_block(file, layout, area, plane, buffer.matrix(), block);
        cv::Mat destination = samples(area);
        const cv::Mat source = block(cv::Rect({}, area.size()));
        if (layout.sample_count == 1)
          source.copyTo(destination);
        else
          cv::mixChannels(source, destination, channel_pairs);
      }
    }
  }
  return samples;
}

/// Converts every element type but u8 and u16 to f32. Integers keep their values.
void convert_tiff_depth(const TiffLayout& layout, cv::Mat& samples) {
  const int depth = layout.get_depth();
  if (depth == CV_8U || depth == CV_16U) return;
  cv::Mat floats;
  cv::Mat(samples.size(), CV_MAKETYPE(depth, samples.channels()), samples.data)
      .convertTo(floats, CV_32F);
  samples = floats;
  cv::patchNaNs(samples);
  if (depth == CV_32S && layout.sample_format != SAMPLEFORMAT_INT) {
    cv::Mat values = samples.reshape(1);
    cv::add(values, 0x1p32, values, values < 0);
  }
}

double get_white_level(const cv::Mat& samples) {
  if (samples.depth() == CV_32F) return 1;
  return samples.depth() == CV_8U ? 255 : 65535;
}

/// Replaces the palette indices in `planes[0]` with gray or BGR planes.
void expand_tiff_palette(const TiffFile& file, const TiffLayout& layout,
                         std::vector<cv::Mat>& planes) {
  std::array<std::uint16_t*, 3> bgr{};
  if (planes[0].depth() != CV_8U ||
      TIFFGetField(file.get_handle(), TIFFTAG_COLORMAP, &bgr[2], &bgr[1], &bgr[0]) == 0) {
    throw Error("the TIFF palette is missing or has ", layout.bit_count,
                "-bit indices; expected at most 8 bits");
  }
  const int entry_count = 1 << layout.bit_count;
  const auto get_entries = [&](int channel) { return std::span(bgr[channel], entry_count); };
  const bool is_gray = std::ranges::equal(get_entries(0), get_entries(1)) &&
                       std::ranges::equal(get_entries(0), get_entries(2));
  // Entries have 16 bits, but some programs write 8.
  const bool has_16_bits = std::ranges::any_of(std::array{0, 1, 2}, [&](int channel) {
    return std::ranges::max(get_entries(channel)) > 255;
  });
  const cv::Mat indices = planes[0];
  planes.erase(planes.begin());
  for (int channel = 0; channel < (is_gray ? 1 : 3); ++channel) {
    std::array<std::uint8_t, 256> table{};
    for (int value = 0; value < 256; ++value) {  // unpacking has scaled the indices to 255
      const int entry = bgr[channel][(value * (entry_count - 1) + 127) / 255];
      table[value] = static_cast<std::uint8_t>(has_16_bits ? entry >> 8 : entry);
    }
    cv::LUT(indices, table, *planes.emplace(planes.begin() + channel));
  }
}

/// Converts a palette, inverted gray or inks to gray or BGR. Alpha stays the last channel.
void convert_tiff_colors(const TiffFile& file, const TiffLayout& layout, cv::Mat& samples) {
  if (layout.photometric == PHOTOMETRIC_MINISBLACK || layout.photometric == PHOTOMETRIC_RGB) return;
  if (layout.photometric == PHOTOMETRIC_LOGLUV) {
    const cv::Matx33f zyx_to_bgr(1.057311F, -0.204043F, 0.055648F,  //
                                 0.041556F, 1.875991F, -0.969256F,  //
                                 -0.498535F, -1.53715F, 3.240479F);
    return cv::transform(samples, samples, zyx_to_bgr);
  }
  const double white = get_white_level(samples);
  std::vector<cv::Mat> planes;
  cv::split(samples, planes);
  samples.release();
  if (layout.photometric == PHOTOMETRIC_PALETTE) {
    expand_tiff_palette(file, layout, planes);
  } else if (layout.photometric == PHOTOMETRIC_MINISWHITE) {
    cv::subtract(white, planes[0], planes[0]);
  } else {
    for (cv::Mat& ink : std::span(planes).first(4)) cv::subtract(white, ink, ink);
    for (cv::Mat& color : std::span(planes).first(3))
      cv::multiply(color, planes[3], color, 1 / white);
    planes.erase(planes.begin() + 3);
  }
  cv::merge(planes, samples);
}

/// The samples that `convert_tiff_colors` takes, or none if libtiff has to convert the colors.
std::vector<int> select_color_samples(const TiffLayout& layout) {
  switch (layout.photometric) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_PALETTE:
      return {0};
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_LOGLUV:
      return {2, 1, 0};
    case PHOTOMETRIC_SEPARATED:
      return {2, 1, 0, 3};
    default:
      return {};
  }
}

/// Appends the alpha sample, if there is one, or selects the first three of several gray bands.
void select_extra_samples(const TiffFile& file, const TiffLayout& layout,
                          std::vector<int>& sample_indices, AlphaMode& alpha_mode) {
  std::uint16_t extra_count = 0;
  const std::uint16_t* extra_types = nullptr;
  TIFFGetFieldDefaulted(file.get_handle(), TIFFTAG_EXTRASAMPLES, &extra_count, &extra_types);
  for (int index = 0; index < extra_count; ++index) {
    // OpenCV writes RGBA without the tag.
    const bool is_straight = extra_types[index] == EXTRASAMPLE_UNASSALPHA ||
                             (file.lacks_extra_samples_tag() && extra_count == 1);
    if (!is_straight && extra_types[index] != EXTRASAMPLE_ASSOCALPHA) continue;
    // Where 0 is white, premultiplied samples are already composited on white.
    if (!is_straight && (layout.photometric == PHOTOMETRIC_MINISWHITE ||
                         layout.photometric == PHOTOMETRIC_SEPARATED)) {
      return;
    }
    alpha_mode = is_straight ? AlphaMode::straight : AlphaMode::premultiplied;
    return sample_indices.push_back(layout.sample_count - extra_count + index);
  }
  if (layout.photometric == PHOTOMETRIC_MINISBLACK && layout.sample_count >= 3)
    sample_indices = {2, 1, 0};
}

/// YCbCr, CIELAB and the other color spaces that libtiff converts to 8-bit RGB.
cv::Mat read_tiff_as_bgr(const TiffFile& file, const TiffLayout& layout) {
  cv::Mat rgba(layout.size, CV_8UC4);
  // Requesting the stored orientation prevents flips.
  file.check_result(
      TIFFReadRGBAImageOriented(file.get_handle(), rgba.cols, rgba.rows, rgba.ptr<std::uint32_t>(),
                                file.get_field<std::uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
  cv::Mat bgr(layout.size, CV_8UC3);
  cv::mixChannels(rgba, bgr, {0, 2, 1, 1, 2, 0});
  return bgr;
}

}  // namespace

void fovea_decode_tiff(const DecodeRequest& request, StoredImage& image) {
  TiffFile file(request.bytes);
  file.select_page(request.page);
  const TiffLayout layout(file);
  image.orientation = file.get_field<std::uint16_t>(TIFFTAG_ORIENTATION);
  const auto [width, height] = layout.size;

  std::vector<int> sample_indices = select_color_samples(layout);
  if (sample_indices.empty()) {
    request.reserve_memory(width, height, 4, 0, layout.block_bytes);
    image.samples = read_tiff_as_bgr(file, layout);
    return;
  }
  if (layout.sample_count < std::ssize(sample_indices))
    throw_damaged_file("TIFF", message("SamplesPerPixel is ", layout.sample_count));
  select_extra_samples(file, layout, sample_indices, image.alpha_mode);

  const int depth = layout.get_depth();
  const Index sample_bytes =
      depth == CV_8U || depth == CV_16U ? CV_ELEM_SIZE(depth) : std::max(CV_ELEM_SIZE(depth), 4);
  const Index channel_count =
      std::ssize(sample_indices) + (layout.photometric == PHOTOMETRIC_PALETTE ? 2 : 0);
  request.reserve_memory(width, height, channel_count * sample_bytes, 0, layout.block_bytes);
  image.samples = read_tiff_samples(file, layout, sample_indices);
  convert_tiff_depth(layout, image.samples);
  convert_tiff_colors(file, layout, image.samples);
}

}  // namespace fovea
