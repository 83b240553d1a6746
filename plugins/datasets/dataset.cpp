#include <xxhash.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "datasets/box_sets.hpp"
#include "datasets/cifar.hpp"
#include "datasets/class_directories.hpp"
#include "datasets/csv.hpp"
#include "datasets/decode.hpp"
#include "datasets/file_kinds.hpp"
#include "datasets/file_list.hpp"
#include "datasets/folders.hpp"
#include "datasets/idx.hpp"
#include "datasets/mask_pairs.hpp"
#include "fovea/plugin.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

Listing add_field(Listing listing, Field field) {
  std::vector<Field> fields = listing.record.fields();
  fields.push_back(std::move(field));
  listing.record = Value(Listing::type, std::move(fields));
  return listing;
}

Listing of_format(Listing listing, const std::string& format) {
  return add_field(std::move(listing), {"format", Tensor::of_texts({&format, 1})});
}

/// Lists a directory whose subdirectories may be classes. Throws if they are something else.
Listing list_class_directories(const fs::path& root, TruthUse use, const Context& context) {
  DirectoryListing directory = list_folder(
      root, use == TruthUse::none ? FolderClasses::if_all_have_one : FolderClasses::needed,
      context);
  check_class_directories(root, directory, use, context);
  if (directory.omitted_image_count > 0) {
    context.warn(
        message("left out images that are in no class directory: ", directory.omitted_image_count,
                ", such as ", directory.first_omitted_image));
  }
  return std::move(directory.listing);
}

Listing lone_image(const fs::path& path, std::span<const std::string> classes = {}) {
  ListingBuilder single;
  single.add(path.native(), classes);
  return std::move(single).finish();
}

/// Classes are read where they are there, since options such as --per-class use them too.
Listing list_images(const Request& request, bool needs_classes, const std::string& group_column) {
  const fs::path path = request.path;
  const bool with_classes = request.purpose != Purpose::predict;
  if (is_cifar(path)) return of_format(read_cifar(path, request.purpose), "CIFAR-10");
  if (fs::is_directory(path)) {
    const TruthUse use = needs_classes ? TruthUse::labels : TruthUse::none;
    return of_format(with_classes ? list_class_directories(path, use, request)
                                  : list_folder(path, FolderClasses::none, request).listing,
                     "folders");
  }
  const std::string suffix = lower_case(path.extension());
  if (suffix == ".txt" || suffix == ".lst") return of_format(read_file_list(path), "list of files");
  if (is_csv_file(path)) {
    const CsvOptions options{with_classes, needs_classes, group_column,
                             request.purpose == Purpose::train};
    return of_format(read_csv(path, options, request), "CSV");
  }
  if (is_idx_file(path)) return of_format(read_idx(path, with_classes), "IDX");
  if (with_classes)
    throw Error(path.string(),
                " is not a folder of class folders, nor a CSV, IDX or CIFAR-10 file");
  return lone_image(path);
}

/// Cut-outs in class folders: each image is one box.
AnnotatedSet whole_images(const fs::path& folder, const Context& context) {
  const Listing listing = list_class_directories(folder, TruthUse::boxes, context);
  const std::vector<std::string> classes = listing.classes.texts();
  if (classes.empty())
    throw Error("found no boxes for the images in ", folder.string(),
                ": no VOC .xml, LabelMe .json or .txt files");
  context.warn(
      message(folder.string(),
              " has no label files, so each image counts as one object of its folder's class"));
  AnnotatedSet set;
  for (Index i = 0; i < listing.size(); ++i) {
    set.images.push_back({.path = std::string(listing.name(i)),
                          .boxes = {{classes[listing.labels_of(i)[0]], 0, 0, 1, 1}},
                          .relative = true});
  }
  return set;
}

/// `needs_boxes` makes `load` skip images whose boxes cannot be scaled to them.
Listing list_annotated_set(const AnnotatedSet& set, bool needs_boxes, const Request& request) {
  const Listing listing = listing_of(set, request);
  // YOLO would read masks as background images, since they have no label file.
  if (set.format == "YOLO" && request.purpose != Purpose::predict && fs::is_directory(request.path))
    reject_named_masks(request.path, listing, request);
  return needs_boxes ? add_field(listing, {"needs_boxes", Tensor::scalar(1)}) : listing;
}

struct Dataset : Source {
  static constexpr About about{"dataset",
                               "The images named on the command line. It reads class folders, CSV, "
                               "IDX and CIFAR-10 files; boxes as VOC, COCO, YOLO, LabelMe or text; "
                               "and without truth also a plain folder, a .txt list or one image."};

  Output<Image> image{this, "image", "Upright, grey or BGR, at the file's depth."};
  TruthOutput<Labels> labels{this, "labels", "The image's class, or the classes of its boxes."};
  TruthOutput<Boxes> boxes{this, "boxes", "The objects in it."};
  Param<int> page{this,
                  "page",
                  0,
                  "The page of multi-page TIFFs, from 1. With 0 they are skipped, with a message.",
                  {.min = 0}};
  Param<int> reduce_to{this,
                       "reduce_to",
                       0,
                       "Decode a JPEG at a half, a quarter or an eighth of its size, as far as "
                       "both sides keep this many pixels. That is several times faster. A value in "
                       "a graph file is raised to the graph's working size; 0 is off.",
                       {.min = 0, .flags = FOVEA_PARAM_DECODED_SIDE}};
  Param<std::string> group_column{this,
                                  "group_column",
                                  "",
                                  "The CSV column whose equal values keep images together in "
                                  "splits. Empty takes one named 'group', if there is one.",
                                  {.flags = FOVEA_PARAM_LITERAL}};
  Param<std::string> label_by{this, "label_by", "folder",
                              "With 'file', each image in a folder is a class of its own, named by "
                              "its path there. That suits search.",
                              one_of({"folder", "file"})};
  Param<bool> any_truth{
      this, "any_truth", false,
      "Read the boxes or classes that a folder has, whether or not the graph needs them."};

  Listing list(const Request& request) const override {
    const fs::path path = request.path;
    if (!fs::exists(path)) throw Error("there is no file or folder ", request.path);
    // Only training data is split. A saved model keeps the parameter and may evaluate any format.
    if (!group_column->empty() && request.purpose == Purpose::train && !is_csv_file(path)) {
      throw Error("group_column is '", *group_column, "', but ", request.path,
                  " is not a CSV file and has no columns. Use --group-by to group images by path");
    }
    const bool needs_boxes = request.wants(boxes) || *any_truth;
    if (*label_by == "file" && request.purpose != Purpose::predict && !request.wants(boxes)) {
      if (fs::is_directory(path))
        return list_folder(path, FolderClasses::one_for_each_file, request).listing;
      if (is_image_file(path)) return lone_image(path, std::array{path.filename().string()});
    }
    if (request.wants(boxes) || is_box_set(path)) {
      const std::optional<AnnotatedSet> set = read_box_set(path, request.purpose, true, request);
      return list_annotated_set(set ? *set : whole_images(path, request), needs_boxes, request);
    }
    if (*any_truth && fs::is_directory(path)) {
      const std::optional<AnnotatedSet> set = read_box_set(path, request.purpose, true, request);
      return set ? list_annotated_set(*set, needs_boxes, request) : list_images(request, true, "");
    }
    Listing listing = list_images(request, request.wants(labels), *group_column);
    if (request.wants(labels) && listing.size() > 0 && listing.classes.size() == 0) {
      const auto set = fs::is_directory(path) ? read_box_set(path, request.purpose, true, request)
                                              : std::nullopt;
      if (set) return list_annotated_set(*set, needs_boxes, request);
      throw Error("the images in ", request.path,
                  " have no labels. For classes, give each a folder of its own");
    }
    return listing;
  }

  void load(const Listing& listing, Index index, Item& item) const override {
    const std::set<int> classes(listing.labels_of(index).begin(), listing.labels_of(index).end());
    item.set(labels, Labels::single(std::vector(classes.begin(), classes.end())));
    // In case the image cannot be read, or is not wanted.
    const Point annotated = annotated_size(listing, index);
    item.set(boxes,
             truth_of(listing, index, {std::max(annotated.x, 1.0), std::max(annotated.y, 1.0)}));
    if (const Tensor all = listing.record.find("pixels")) {
      const Tensor pixels =
          all.slice(index, 1).reshaped({all.shape()[1], all.shape()[2], all.shape()[3]});
      item.set_id(XXH3_64bits_withSeed(pixels.bytes().data(), pixels.bytes().size(),
                                       pixels.shape()[1] - pixels.shape()[0]));
      return item.set(image, Image::original(pixels));
    }
    const fs::path file = listing.name(index);
    const std::string bytes = read_bytes(file);
    item.set_id(XXH3_64bits(bytes.data(), bytes.size()));
    if (!item.wants(image) && !item.wants(boxes)) return;
    const Decoded decoded = decode_image(file, bytes, {*page, *reduce_to}, item);
    if (listing.record.find("needs_boxes"))
      check_annotated_size(listing, index, decoded.original_frame(), decoded.turned);
    item.set(boxes, truth_of(listing, index, decoded.original_frame()));
    item.set(image, decoded.image());
  }
};

FOVEA_NODE(Dataset);

}  // namespace
}  // namespace fovea
