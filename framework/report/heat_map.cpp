#include "report/heat_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "report/raster.hpp"
#include "report/text.hpp"
#include "support/json.hpp"

namespace fovea {
namespace {

constexpr double longer_side = 512;

/// Interpolates between the middles of the cells. `x` and `y` are shares of the whole.
float sample(Matrix<const float> cells, double x, double y) {
  const double across = std::clamp(x * static_cast<double>(cells.cols) - 0.5, 0.0,
                                   static_cast<double>(cells.cols - 1));
  const double down = std::clamp(y * static_cast<double>(cells.rows) - 0.5, 0.0,
                                 static_cast<double>(cells.rows - 1));
  const auto left = static_cast<Index>(across);
  const auto top = static_cast<Index>(down);
  const auto along = [&](Index row) {
    return std::lerp(cells(row, left), cells(row, std::min(left + 1, cells.cols - 1)),
                     std::fmod(across, 1));
  };
  return static_cast<float>(
      std::lerp(along(top), along(std::min(top + 1, cells.rows - 1)), std::fmod(down, 1)));
}

float largest_magnitude(const Tensor& tensor) {
  float largest = 1e-30F;
  for (const float value : tensor.values<float>()) largest = std::max(largest, std::abs(value));
  return largest;
}

}  // namespace

std::string heat_map_png(const Occlusion& occlusion) {
  const Frame& frame = occlusion.image.frame;
  const double scale = longer_side / std::max(frame.width, frame.height);
  const auto width = static_cast<int>(std::ceil(frame.width * scale));
  const auto height = static_cast<int>(std::ceil(frame.height * scale));
  const Tensor grey = occlusion.image.grey();
  const float white = largest_magnitude(grey);
  const float hottest = largest_magnitude(occlusion.drops);
  Raster raster(width, height);
  std::uint8_t* out = raster.rgb.data();
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const Point at{(x + 0.5) / width, (y + 0.5) / height};
      const float shade = std::max(0.0F, 255 * sample(grey.matrix<float>(), at.x, at.y) / white);
      const float heat = sample(occlusion.drops.matrix<float>(), at.x, at.y) / hottest;
      for (const float tint :
           heat > 0 ? std::array{255.0F, 40.0F, 0.0F} : std::array{0.0F, 110.0F, 255.0F})
        *out++ = static_cast<std::uint8_t>(std::lerp(shade, tint, 0.65F * std::abs(heat)));
    }
  }
  return raster.png();
}

std::string occlusion_line(const Ticket& ticket, const Occlusion& occlusion, bool json) {
  const auto drops = occlusion.drops.matrix<float>();
  const float* greatest = std::max_element(drops.data, drops.data + occlusion.drops.size());
  const auto [row, column] = std::div(greatest - drops.data, drops.cols);
  const long x = (2 * column + 1) * occlusion.image.width() / (2 * drops.cols);
  const long y = (2 * row + 1) * occlusion.image.height() / (2 * drops.rows);
  if (!json)
    return fmt::format("{}\t{}\t{:.4f}\tfalls by {:.4f} at [{} {}]\n", printable(ticket.name),
                       printable(occlusion.label), occlusion.score, *greatest, x, y);
  Json line{{"path", ticket.name},
            {"label", occlusion.label},
            {"score", occlusion.score},
            {"peak", {x, y}},
            {"drops", Json::array()}};
  for (Index i = 0; i < drops.rows; ++i)
    line["drops"].push_back(std::vector(drops.row(i).begin(), drops.row(i).end()));
  return json_text(line) + "\n";
}

}  // namespace fovea
