// Images with boxes, as every annotation format is read into.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fovea/context.hpp"
#include "fovea/listing.hpp"
#include "fovea/rows.hpp"

namespace fovea {

/// Continuous and 0-based, with no negative side.
struct Annotation {
  std::string label;
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
  std::optional<double> area{};  ///< if the file states one
  std::uint8_t flags = 0;

  /// The corners may come in any order.
  static Annotation between(std::string label, double x1, double y1, double x2, double y2);
  /// The bounding box of the points x, y, x, y, ...
  static Annotation around(std::string label, std::span<const double> points);
  /// From PASCAL VOC's pixels, which count from 1 and include both ends.
  static Annotation of_pixels(std::string label, double x1, double y1, double x2, double y2);
};

struct AnnotatedImage {
  std::string path{};
  std::vector<Annotation> boxes{};
  double width = 0;  ///< as annotated, or 0
  double height = 0;
  bool relative = false;    ///< boxes are shares of the image's size
  std::string id{};         ///< as JSON, if the format has ids
  std::string file_name{};  ///< as written in a COCO file
  /// The file and line of an object that has no box. The image is then incompletely annotated.
  std::string missing_box_location{};
};

struct AnnotatedSet {
  struct Class {
    std::string name;
    std::string id;  ///< as JSON
  };

  std::vector<AnnotatedImage> images{};
  std::vector<Class> classes{};  ///< of a format with ids
  std::string format{};
};

/// Warns of boxes with no area. `load` reads an item's boxes back with the functions below.
Listing listing_of(const AnnotatedSet& set, const Context& context);

/// The size that the annotation states for an item, or zeros.
Point annotated_size(const Listing& listing, Index item);
bool needs_image_size(const Listing& listing, Index item);
/// Throws unless the item's boxes can be scaled from the annotated size to `frame`, which is that
/// of the EXIF-oriented image. `is_transposed` says whether the orientation swapped its sides.
void check_annotated_size(const Listing& listing, Index item, const Frame& frame,
                          bool is_transposed);
/// The item's boxes, scaled to `frame`. A listing without boxes gives none.
Boxes truth_of(const Listing& listing, Index item, const Frame& frame);

/// Boxes from rows of Boxes::exact.
Boxes boxes_from_exact(const Tensor& exact, std::vector<int> classes, const Frame& frame);

}  // namespace fovea
