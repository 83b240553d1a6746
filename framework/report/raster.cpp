#include "report/raster.hpp"

#include <png.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <tuple>
#include <utility>

namespace fovea {
namespace {

struct Area {
  double left;
  double top;
  double width;
  double height;
};

/// Each pixel of `target` is the mean of up to 4 x 4 samples of its part of `from`.
template <class T>
void resample(const Image& image, double white, const Area& from, Raster& raster,
              const Area& target) {
  const auto pixels = image.pixels.matrix<T>();
  const int samples = std::clamp(static_cast<int>(from.width / target.width + 0.99), 1, 4);
  const auto source = [&](double start, double share, Index size) {
    return std::clamp<Index>(static_cast<Index>(start + share), 0, size - 1);
  };
  for (int y = 0; y < target.height; ++y) {
    for (int x = 0; x < target.width; ++x) {
      std::array<double, 3> sums{};
      for (int i = 0; i < samples * samples; ++i) {
        const auto [down, across] = std::div(i, samples);
        const Index row = source(
            from.top, (y + (down + 0.5) / samples) * from.height / target.height, image.height());
        const Index column = source(
            from.left, (x + (across + 0.5) / samples) * from.width / target.width, image.width());
        for (Index c = 0; c < 3; ++c)
          sums[c] += pixels(row, column * image.channels() + (2 - c) % image.channels());
      }
      std::uint8_t* out = &raster.rgb[3 * (y * raster.width + static_cast<Index>(target.left) + x)];
      for (const double sum : sums)
        *out++ = static_cast<std::uint8_t>(
            std::lround(std::fmin(255, std::fmax(0, 255 * sum / (white * samples * samples)))));
    }
  }
}

void draw(const Image& image, double white, const Area& from, Raster& raster, const Area& target) {
  if (image.pixels.dtype() == DType::u8)
    return resample<std::uint8_t>(image, white, from, raster, target);
  (image.pixels.dtype() == DType::u16 ? resample<std::uint16_t>
                                      : resample<float>)(image, white, from, raster, target);
}

}  // namespace

double shown_white(const Image& image) {
  const auto brightest = [](auto values) {
    return std::max<double>(*std::max_element(values.begin(), values.end()), 1e-30);
  };
  if (image.pixels.dtype() == DType::u8) return 255;
  return image.pixels.dtype() == DType::u16 ? brightest(image.pixels.values<std::uint16_t>())
                                            : brightest(image.pixels.values<float>());
}

Raster Raster::of(const Image& image, Index side) {
  const Index longer = std::max({image.width(), image.height(), side});
  Raster raster(std::max<Index>(1, image.width() * side / longer),
                std::max<Index>(1, image.height() * side / longer));
  draw(image, shown_white(image),
       {0, 0, static_cast<double>(image.width()), static_cast<double>(image.height())}, raster,
       {0, 0, static_cast<double>(raster.width), static_cast<double>(raster.height)});
  return raster;
}

void Raster::draw_patch(const Image& image, double white, Point centre, double side, Index left) {
  if (!(std::abs(centre.x) + std::abs(centre.y) + std::abs(side) < 1e9)) return;
  draw(image, white, {centre.x - side / 2, centre.y - side / 2, side, side}, *this,
       {static_cast<double>(left), 0, static_cast<double>(height), static_cast<double>(height)});
  const auto row = [&](Index y) {
    return std::span(rgb).subspan(3 * (y * width + left), 3 * height);
  };
  int low = 255;
  int high = 0;
  for (Index y = 0; y < height; ++y) {
    for (const int value : row(y))
      std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value));
  }
  for (Index y = 0; y < height; ++y) {
    for (std::uint8_t& value : row(y))
      value = static_cast<std::uint8_t>(
          (255 + (2 * value - low - high) * 255 / std::max(high - low, 64)) / 2);
  }
}

std::string Raster::png() const {
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = width;
  header.height = height;
  header.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, rgb.data(), 0, nullptr) == 0)
    throw Error("cannot make a PNG file: ", header.message);
  bytes.resize(size);
  return bytes;
}

}  // namespace fovea
