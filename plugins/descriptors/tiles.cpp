#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "common/pictures.hpp"
#include "common/pixels.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

constexpr int scales = 3;
constexpr int directions = 4;
/// After the gradients: the strongest one nearby, brightness, the darkest and brightest spot, the
/// step from the surroundings, and two colours.
constexpr int tile_feature_count = scales * directions + 7;
/// About the noise of 8 bits. Below it, differences mean nothing.
constexpr float least_gradient = 0.004F;

/// For each tile of 2 x 2 cells, the mean of a value that has one for each pixel.
cv::Mat tile_means(const cv::Mat& pixels, cv::Size cells) {
  cv::Mat means;
  cv::resize(pixels, means, cells, 0, 0, cv::INTER_AREA);
  cv::blur(means, means, {2, 2}, {0, 0});
  return means;
}

/// The mean squared difference of neighbours, in each direction, within each cell.
std::array<cv::Mat1f, directions> gradient_energies(const cv::Mat1f& grey, cv::Size cells) {
  const int side = grey.rows / cells.height;
  std::array<cv::Mat1f, directions> energies;
  for (cv::Mat1f& own : energies) own = cv::Mat1f::zeros(cells);
  cv::Mat1f columns(directions, grey.cols);
  for (int row = 0; row < cells.height; ++row) {
    columns = 0;
    for (int y = row * side; y < (row + 1) * side; ++y) {
      const float* top = grey[std::min(y, grey.rows - 2)];
      const float* low = top + grey.cols;
      const std::array<std::pair<const float*, const float*>, directions> ends{
          {{top, top + 1}, {top, low}, {top, low + 1}, {top + 1, low}}};
      for (int d = 0; d < directions; ++d) {
        const auto [from, to] = ends[d];
        float* sums = columns[d];
        for (int x = 0, end = grey.cols - 1; x < end; ++x)
          sums[x] += (to[x] - from[x]) * (to[x] - from[x]);
      }
    }
    for (int d = 0; d < directions; ++d) {
      columns(d, grey.cols - 1) = columns(d, grey.cols - 2);
      for (int col = 0; col < cells.width; ++col)
        energies[d](row, col) =
            std::accumulate(&columns(d, col * side), &columns(d, col * side) + side, 0.0F) /
            static_cast<float>(side * side);
    }
  }
  return energies;
}

/// A map of cells for each measure, of which the last row and column stand for no tile.
std::vector<cv::Mat> measure_tiles(const Image& image, cv::Size cells) {
  std::vector<cv::Mat> maps;
  const Tensor brightness = grey_floats(image);
  cv::Mat level = as_mat(brightness);
  for (int scale = 0; scale < scales; ++scale) {
    if (scale > 0) cv::resize(level, level, level.size() / 2, 0, 0, cv::INTER_AREA);
    for (cv::Mat1f& energy : gradient_energies(level, cells)) {
      cv::log(tile_means(energy, cells) + least_gradient * least_gradient, energy);
      maps.push_back(energy / 2);
    }
  }
  // This tells a tile that grazes an edge from a faint mark that stands alone.
  cv::Mat nearby = maps.back().clone();
  for (const cv::Mat& map : std::span(maps).last(directions)) cv::max(nearby, map, nearby);
  cv::dilate(nearby, nearby, cv::Mat1b(11, 11, 1));
  maps.push_back(4 * nearby);
  const cv::Mat mean = maps.emplace_back(tile_means(level, cells));
  const int side = level.rows / cells.height;
  for (const int operation : {cv::MORPH_ERODE, cv::MORPH_DILATE}) {
    cv::Mat extreme;
    cv::morphologyEx(level, extreme, operation, cv::Mat1b(2 * side, 2 * side, 1), {0, 0});
    cv::resize(extreme, extreme, cells, 0, 0, cv::INTER_NEAREST);
    maps.push_back(4 * (extreme - mean));
  }
  cv::Mat surroundings;
  cv::blur(mean, surroundings, {9, 9});
  maps.push_back(4 * (mean - surroundings));
  cv::Mat small;
  cv::resize(as_mat(image.pixels), small, cells, 0, 0, cv::INTER_AREA);
  std::vector<cv::Mat> colours;
  cv::split(tile_means(bgr_floats(Image::original(as_tensor(small))), cells), colours);
  maps.insert(maps.end(), {colours[0] - colours[1], colours[2] - colours[1]});
  return maps;
}

struct Tiles : Transform {
  static constexpr About about{"descriptor.tiles",
                               "Covers the image at its full resolution with tiles that overlap by "
                               "half, and describes the texture and colour of each."};

  Input<Image> image{this, "image", "Any depth."};
  Output<Vectors> vectors{this, "vectors",
                          "19 values for each tile: gradients at three scales, brightness and its "
                          "extremes, and colour."};
  Param<int> size{this,
                  "size",
                  16,
                  "The side of a tile, a multiple of 8. About that of the smallest defect.",
                  {8, 1024}};

  void prepare() override {
    if (*size % 8 != 0) throw Error("'size' must be a multiple of 8");
  }

  void process(Item& item) const override {
    const Image given = item[image];
    item.reserve(12 * given.width() * given.height());
    const int cell = *size / 2;
    cv::Mat pixels = as_mat(given.pixels);
    const cv::Size cells(std::max(2, (pixels.cols + cell - 1) / cell),
                         std::max(2, (pixels.rows + cell - 1) / cell));
    Image whole = given;
    if (const cv::Size missing = cells * cell - pixels.size(); missing != cv::Size()) {
      cv::copyMakeBorder(as_mat(given.pixels), pixels, 0, missing.height, 0, missing.width,
                         cv::BORDER_REFLECT_101);
      whole.pixels = as_tensor(pixels);
    }
    cv::Mat all;
    cv::merge(measure_tiles(whole, cells), all);
    const cv::Rect tiles({}, cells - cv::Size(1, 1));
    std::vector<Box> boxes;
    for (int i = 0; i < tiles.area(); ++i) {
      const cv::Rect2f tile(cv::Rect(i % tiles.width * cell, i / tiles.width * cell, *size, *size));
      boxes.push_back(Box{tile.x, tile.y, tile.br().x, tile.br().y}.clipped(given.frame));
    }
    item.set(vectors, {as_tensor(all(tiles)).reshaped({tiles.area(), tile_feature_count}),
                       regions_of(boxes, given.frame)});
  }
};

FOVEA_NODE(Tiles);

}  // namespace
}  // namespace fovea
