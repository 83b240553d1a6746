#include "datasets/annotations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <format>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fovea {
namespace {

constexpr Index exact_columns = 6;

bool is_other_size(const Point& annotated, const Frame& frame) {
  return annotated.x > 0 && annotated.y > 0 &&
         (annotated.x != frame.width || annotated.y != frame.height);
}

/// Resizing may round each side of the smaller image by one pixel.
bool has_equal_aspect_ratio(const Point& size, const Frame& frame) {
  const double tolerance = 1 / std::min(size.x, frame.width) + 1 / std::min(size.y, frame.height);
  return std::abs(std::log(size.x * frame.height / (size.y * frame.width))) <= tolerance;
}

Tensor get_annotated_rows(const Listing& listing, Index item) {
  return listing.record["boxes"].slice(listing.label_starts.values<Index>()[item],
                                       std::ssize(listing.labels_of(item)));
}

}  // namespace

Annotation Annotation::between(std::string label, double x1, double y1, double x2, double y2) {
  Annotation box{std::move(label), std::min(x1, x2), std::min(y1, y2), std::abs(x2 - x1),
                 std::abs(y2 - y1)};
  if (x1 == x2 || y1 == y2) box.flags = Boxes::no_area;
  return box;
}

Annotation Annotation::around(std::string label, std::span<const double> points) {
  Point low{HUGE_VAL, HUGE_VAL};
  Point high{-HUGE_VAL, -HUGE_VAL};
  for (std::size_t i = 0; i + 1 < points.size(); i += 2) {
    low = {std::min(low.x, points[i]), std::min(low.y, points[i + 1])};
    high = {std::max(high.x, points[i]), std::max(high.y, points[i + 1])};
  }
  return between(std::move(label), low.x, low.y, high.x, high.y);
}

Annotation Annotation::of_pixels(std::string label, double x1, double y1, double x2, double y2) {
  Annotation box = between(std::move(label), x1 - 1, y1 - 1, x2 - 1, y2 - 1);
  box.width += 1;
  box.height += 1;
  return box;
}

Listing listing_of(const AnnotatedSet& set, const Context& context) {
  ListingBuilder builder;
  std::vector<std::string> class_ids;
  for (const auto& [name, id] : set.classes) {
    builder.add_class(name);
    class_ids.push_back(id);
  }
  std::vector<std::string> ids;
  std::vector<double> sizes;
  std::vector<double> exact;
  std::vector<std::uint8_t> flags;
  for (const AnnotatedImage& image : set.images) {
    std::vector<std::string> labels;
    for (const Annotation& box : image.boxes) {
      labels.push_back(box.label);
      exact.insert(exact.end(), {box.x, box.y, box.width, box.height,
                                 box.area.value_or(box.width * box.height), 0});
      flags.push_back(box.flags);
      if ((box.flags & Boxes::no_area) != 0)
        context.warn(
            message(image.path, " has a '", box.label, "' of no area, which training leaves out"));
    }
    builder.add(image.path, labels);
    sizes.insert(sizes.end(), {image.width, image.height, image.relative ? 1.0 : 0.0});
    if (!image.id.empty()) ids.push_back(image.id);
  }
  const Shape shape{std::ssize(flags), exact_columns};
  return std::move(builder).finish(
      {{"boxes", Tensor::of(std::move(exact), shape)},
       {"flags", Tensor::of(std::move(flags))},
       {"sizes", Tensor::of(std::move(sizes), {std::ssize(set.images), 3})},
       {"format", Tensor::of_texts({&set.format, 1})},
       {"ids", Tensor::of_texts(ids)},
       {"class_ids", Tensor::of_texts(class_ids)}});
}

Point annotated_size(const Listing& listing, Index item) {
  const Tensor sizes = listing.record.find("sizes");
  return sizes ? Point{sizes.matrix<double>()(item, 0), sizes.matrix<double>()(item, 1)} : Point();
}

bool needs_image_size(const Listing& listing, Index item) {
  const Tensor sizes = listing.record.find("sizes");
  return sizes && sizes.matrix<double>()(item, 2) != 0;
}

void check_annotated_size(const Listing& listing, Index item, const Frame& frame,
                          bool is_transposed) {
  const Point size = annotated_size(listing, item);
  if (!is_other_size(size, frame) || listing.labels_of(item).empty()) return;
  const std::string mismatch = std::format("the image is {} x {} but is annotated as {} x {}",
                                           frame.width, frame.height, size.x, size.y);
  const bool is_scalable = has_equal_aspect_ratio(size, frame);
  const Point transposed{size.y, size.x};
  if (is_transposed && (!is_other_size(transposed, frame) ||
                        (!is_scalable && has_equal_aspect_ratio(transposed, frame)))) {
    throw Error(mismatch,
                ", which fits it only before its EXIF rotation. Remove the rotation tag, "
                "or annotate the rotated image");
  }
  if (!is_scalable)
    throw Error(mismatch, ". The aspect ratios differ, so the boxes cannot be rescaled");
  const Tensor rows = get_annotated_rows(listing, item);
  const auto boxes = rows.matrix<double>();
  for (Index i = 0; i < boxes.rows; ++i) {
    if (boxes(i, 0) + boxes(i, 2) / 2 > size.x || boxes(i, 1) + boxes(i, 3) / 2 > size.y)
      throw Error(mismatch, ". A box lies outside the annotated size, so its scale is unknown");
  }
}

Boxes boxes_from_exact(const Tensor& exact, std::vector<int> classes, const Frame& frame) {
  const auto v = exact.matrix<double>();
  Array<float> corners({v.rows, 4});
  for (Index i = 0; i < v.rows; ++i) {
    const std::array box{v(i, 0), v(i, 1), v(i, 0) + v(i, 2), v(i, 1) + v(i, 3)};
    for (int k = 0; k < 4; ++k) corners[4 * i + k] = static_cast<float>(box[k]);
  }
  return {.regions = {std::move(corners).freeze(), frame},
          .classes = Tensor::of(std::move(classes)),
          .exact = exact};
}

Boxes truth_of(const Listing& listing, Index item, const Frame& frame) {
  if (!listing.record.find("boxes"))
    return boxes_from_exact(Array<double>({0, exact_columns}).freeze(), {}, frame);
  const auto classes = listing.labels_of(item);
  const Index first = listing.label_starts.values<Index>()[item];
  Tensor exact = get_annotated_rows(listing, item);
  const bool is_relative = needs_image_size(listing, item);
  const Point size = is_relative ? Point{1, 1} : annotated_size(listing, item);
  if (is_other_size(size, frame)) {
    const double scale_x = frame.width / size.x;
    const double scale_y = frame.height / size.y;
    const std::array scales{scale_x, scale_y, scale_x, scale_y, scale_x * scale_y, 1.0};
    Array<double> scaled(exact.shape());
    for (Index i = 0; i < exact.size(); ++i)
      scaled[i] = exact.values<double>()[i] * scales[i % exact_columns];
    exact = std::move(scaled).freeze();
  }
  Boxes boxes = boxes_from_exact(exact, {classes.begin(), classes.end()}, frame);
  boxes.flags = listing.record["flags"].slice(first, std::ssize(classes));
  return boxes;
}

}  // namespace fovea
