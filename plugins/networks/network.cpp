#include "networks/network.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "common/box.hpp"
#include "common/pictures.hpp"
#include "common/pooling.hpp"
#include "common/products.hpp"
#include "common/vectors.hpp"

namespace fovea {
namespace {

constexpr double most_pixels = 8'000'000;

/// The box with its context. Beyond the image's edge it is mid-grey.
Image cut_out(const Image& image, Box box, float context) {
  const cv::Mat all = as_mat(image.pixels);
  box = box.clipped(image.frame).grown(context);
  cv::Rect wanted(cv::Point(cvRound(box.x1), cvRound(box.y1)),
                  cv::Point(cvRound(box.x2), cvRound(box.y2)));
  if ((wanted & cv::Rect({}, all.size())).empty())
    wanted = {std::min(std::max(wanted.x, 0), all.cols - 1),
              std::min(std::max(wanted.y, 0), all.rows - 1), 1, 1};
  const cv::Rect inside = wanted & cv::Rect({}, all.size());
  cv::Mat pixels(wanted.size(), all.type(), cv::Scalar::all(0.45 * image.white()));
  all(inside).copyTo(pixels(inside - wanted.tl()));
  return Image::original(as_tensor(pixels));
}

Features features_of(const Maps& maps, const Frame& frame,
                     const std::optional<CellLayout>& layout) {
  std::vector<Tensor> descriptors;
  std::vector<float> places;
  for (const Maps::Level& level : maps.levels) {
    const Shape& shape = level.cells.shape();
    descriptors.push_back(level.cells.reshaped({shape[0] * shape[1], shape[2]}));
    const auto place = [&](double x, double y) {
      return frame.from_original(level.frame.to_original({x, y}));
    };
    const double cell_side =
        std::sqrt(std::abs((place(1, 1).x - place(0, 0).x) * (place(1, 1).y - place(0, 0).y)));
    const double field =
        cell_side *
        (layout ? static_cast<double>(layout->field) / static_cast<double>(layout->stride) : 1);
    for (int y = 0; y < level.cells.shape()[0]; ++y) {
      for (int x = 0; x < level.cells.shape()[1]; ++x) {
        const Point centre = place(x + 0.5, y + 0.5);
        for (const double value : {centre.x, centre.y, field, 0.0})
          places.push_back(static_cast<float>(value));
      }
    }
  }
  const Shape shape{std::ssize(places) / 4, 4};
  return {joined_rows(descriptors), Tensor::of(std::move(places), shape), frame};
}

}  // namespace

cv::Size Network::get_input_size(const Preprocessing& defaults) const {
  if (*size >= 0) return {*size, *size};
  return {static_cast<int>(defaults.width), static_cast<int>(defaults.height)};
}

cv::Size Network::size_for(const Image& given, double scale) const {
  if (!fixed_size.empty()) return fixed_size;
  const cv::Size2d scaled =
      cv::Size2d(*size != 0 ? get_input_size(preprocessing) : as_mat(given.pixels).size()) * scale;
  if (scaled.area() > most_pixels)
    throw Error("the network would get over 8 megapixels; shrink the image first");
  return {std::max(1, cvRound(scaled.width)), std::max(1, cvRound(scaled.height))};
}

Tensor Network::input_of(std::span<const Image> pictures) const {
  const Index pixels = pictures[0].height() * pictures[0].width();
  Array<float> input({std::ssize(pictures), pictures[0].height(), pictures[0].width(), 3});
  const auto& mean = preprocessing.mean;
  const auto& deviation = preprocessing.deviation;
  const std::array source_channels =
      preprocessing.is_bgr ? std::array{0, 1, 2} : std::array{2, 1, 0};
  const std::array gain{1 / deviation[0], 1 / deviation[1], 1 / deviation[2]};
  float* out = input.data();
  for (const Image& picture : pictures) {
    const cv::Mat colours = bgr_floats(picture);
    const auto* in = colours.ptr<float>();
    for (Index i = 0; i < pixels; ++i, in += 3) {
      for (int c = 0; c < 3; ++c) *out++ = (in[source_channels[c]] - mean[c]) * gain[c];
    }
  }
  if (!all_finite(input.values())) throw Error("a pixel is not finite");
  return std::move(input).freeze();
}

Tensor Network::crops_of(const Image& given, Matrix<const float> corners) const {
  std::vector<Image> crops;
  for (Index i = 0; i < corners.rows; ++i) {
    const Box box{corners(i, 0), corners(i, 1), corners(i, 2), corners(i, 3)};
    crops.push_back(resized(cut_out(given, box, static_cast<float>(*context)), size_for(given, 1)));
  }
  return input_of(crops);
}

Tensor Network::sample_input(const Item& item) const {
  const Image given = item[image];
  if (item.has(boxes) && item[boxes].size() > 0)
    return crops_of(given,
                    item[boxes].regions.in_frame(given.frame).corners.matrix<float>().slice(0, 4));
  return input_of(std::array{resized(given, size_for(given, (*scales)[scales->size() / 2]))});
}

Tensor Network::pooled(const NetworkOutput& output) const {
  const Shape& shape = output.cells.shape();
  if (*grid == 1 && output.summary) return output.summary;
  if (*grid == 0) return output.cells.reshaped({shape[0], shape.row_size()});
  Array<float> rows({shape[0], *grid * *grid * shape[3]}, 0);
  for (Index i = 0; i < shape[0]; ++i) pool_whole(output.cells, i, *grid, rows.matrix().row(i));
  return std::move(rows).freeze();
}

Maps::Level Network::level_of(const Tensor& cells, const Frame& picture) const {
  const Shape& shape = cells.shape();
  const auto width = static_cast<double>(shape[2]);
  const auto height = static_cast<double>(shape[1]);
  const Tensor grid_of_cells = cells.reshaped({shape[1], shape[2], shape[3]});
  if (!layout) return {grid_of_cells, picture.resized(width, height)};
  const auto stride = static_cast<double>(layout->stride);
  const double start = (1 - stride) / 2;
  return {grid_of_cells,
          picture.cropped({start, start}, width * stride, height * stride).resized(width, height)};
}

void Network::describe_boxes(Item& item) const {
  if (*size == 0 && fixed_size.empty()) throw Error("with 'boxes', 'size' must be above 0");
  const Image given = item[image];
  const Regions regions = item[boxes].regions;
  const Tensor corners = regions.in_frame(given.frame).corners;
  // Without boxes, a made-up one shows how long the vectors would be.
  const std::array<float, 4> any{0, 0, 1, 1};
  const Matrix<const float> all =
      corners.rows() > 0 ? corners.matrix<float>() : Matrix<const float>{any.data(), 1, 4};
  std::vector<Tensor> parts((all.rows + most_at_once - 1) / most_at_once);
  item.parallel_chunks(all.rows, most_at_once, [&](Index first, Index count) {
    parts[first / most_at_once] = pooled(run(crops_of(given, all.slice(first, count))));
  });
  item.set(vectors, {joined_rows(parts).slice(0, corners.rows()), regions});
  item.set(maps, {});
  item.set(features, {Array<float>({0, 0}).freeze(), Array<float>({0, 4}).freeze(), given.frame});
}

/// All pictures of a scale have one size.
void Network::describe_images(std::span<Item> items) const {
  std::vector<Maps> levels(items.size());
  std::vector<float> sums;
  for (const double scale : *scales) {
    std::vector<Image> pictures;
    for (const Item& item : items)
      pictures.push_back(resized(item[image], size_for(item[image], scale)));
    const NetworkOutput output = run(input_of(pictures));
    const Tensor rows = pooled(output);
    if (!sums.empty() && std::ssize(sums) != rows.size())
      throw Error("with several 'scales', 'grid' must be above 0");
    sums.resize(rows.size());
    add_scaled(1 / static_cast<float>(scales->size()), rows.values<float>(), sums);
    for (Index i = 0; i < std::ssize(items); ++i)
      levels[i].levels.push_back(level_of(output.cells.slice(i, 1), pictures[i].frame));
  }
  const Shape shape{std::ssize(items), std::ssize(sums) / std::ssize(items)};
  const Tensor means = Tensor::of(std::move(sums), shape);
  for (Index i = 0; i < std::ssize(items); ++i) {
    items[i].set(vectors, {means.slice(i, 1)});
    items[i].set(maps, levels[i]);
    items[i].set(features, features_of(levels[i], items[i][image].frame, layout));
  }
}

void Network::process_batch(std::span<Item> items) const {
  if (!items[0].has(boxes) && *size != 0 && std::ssize(items) <= most_at_once)
    return describe_images(items);
  for (Item& item : items) {
    if (item.has(boxes))
      describe_boxes(item);
    else
      describe_images({&item, 1});
  }
}

}  // namespace fovea
