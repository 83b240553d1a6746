#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "datasets/box_sets.hpp"
#include "datasets/decode.hpp"
#include "datasets/file_kinds.hpp"
#include "datasets/results.hpp"
#include "datasets/text_lines.hpp"
#include "fovea/plugin.hpp"

namespace fovea {
namespace {

/// The frame that the detections refer to: the image's, or the annotated size if the image is
/// absent or unreadable and the boxes are in pixels.
Frame find_detection_frame(const Listing& listing, Index index, const Context& context) {
  const std::filesystem::path file = listing.name(index);
  const bool requires_image = needs_image_size(listing, index);
  const Point size = annotated_size(listing, index);
  const Frame annotated{size.x, size.y};
  if (!requires_image) {
    std::error_code ignored;
    if (size.x <= 0 || size.y <= 0 || !std::filesystem::exists(file, ignored) ||
        !is_image_file(file))
      return annotated;
    const std::optional<Point> stored = read_stored_image_size(file);
    if (stored && stored->x == size.x && stored->y == size.y) return annotated;
  }
  Decoded decoded;
  try {
    decoded = decode_image(file, read_bytes(file), {.page = 1, .least_side = 1}, context);
  } catch (const Error&) {
    if (requires_image) throw;
    return annotated;
  }
  check_annotated_size(listing, index, decoded.original_frame(), decoded.turned);
  if (!requires_image && decoded.original_frame() != annotated) {
    context.warn(
        "some images differ from their annotated size; their truth is rescaled, so their "
        "detections "
        "must be in the pixels of the image files");
  }
  return decoded.original_frame();
}

struct Scored : Source {
  static constexpr About about{"dataset.scored",
                               "Truth with someone's detections, for 'fovea score'. It uses "
                               "only the sizes of the images, and needs them only for YOLO truth."};

  Output<Boxes> detections{this, "detections", "From --detections."};
  TruthOutput<Boxes> boxes{this, "boxes", "From --truth."};

  Param<bool> by_class{
      this, "by_class", true,
      "Drop detections of classes that the truth lacks. Turn it off for proposals."};

  Listing list(const Request& request) const override {
    if (request.predictions.empty()) throw Error("this graph is for 'fovea score'");
    if (!std::filesystem::exists(request.path))
      throw Error("there is no file or folder ", request.path);
    const std::optional<AnnotatedSet> truth =
        read_box_set(request.path, request.purpose, false, request);
    if (!truth) throw Error("found no label files in ", request.path);
    Listing listing = listing_of(*truth, request);
    const Results results =
        read_results(request.predictions, *truth, listing.classes.texts(), request);
    if (*by_class && !results.unknown_classes.empty()) {
      const std::string unknown =
          format_list({results.unknown_classes.begin(), results.unknown_classes.end()});
      if (std::ranges::all_of(results.classes.values<int>(), [](int label) { return label < 0; })) {
        throw Error("no detection in ", request.predictions,
                    " has a class of the truth. The "
                    "detections have ",
                    unknown, "; the truth has ", format_list(listing.classes.texts()));
      }
      request.warn("the truth lacks these classes, so their detections are not scored: " + unknown);
    }
    std::vector<Field> fields = listing.record.fields();
    fields.insert(fields.end(), {{"found.exact", results.exact},
                                 {"found.classes", results.classes},
                                 {"found.starts", results.starts}});
    listing.record = Value(Listing::type, std::move(fields));
    return listing;
  }

  void load(const Listing& listing, Index index, Item& item) const override {
    // Truth is set first, so that the objects of a skipped image count as missed.
    const Point size = annotated_size(listing, index);
    item.set(boxes, truth_of(listing, index, {std::max(size.x, 1.0), std::max(size.y, 1.0)}));
    const Frame frame = find_detection_frame(listing, index, item);
    item.set(boxes, truth_of(listing, index, frame));

    const auto starts = listing.record["found.starts"].values<Index>();
    const auto all_classes = listing.record["found.classes"].values<int>();
    const auto class_map = listing.record["class_map"].values<int>();
    std::vector<Index> rows;
    std::vector<int> classes;
    for (Index row = starts[index]; row < starts[index + 1]; ++row) {
      const int label = all_classes[row] < 0 ? -1 : class_map[all_classes[row]];
      if (label < 0 && *by_class) continue;
      rows.push_back(row);
      classes.push_back(std::max(label, 0));
    }
    item.set(detections, boxes_from_exact(listing.record["found.exact"].select(rows),
                                          std::move(classes), frame));
  }
};

FOVEA_NODE(Scored);

}  // namespace
}  // namespace fovea
