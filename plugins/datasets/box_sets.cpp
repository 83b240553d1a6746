#include "datasets/box_sets.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "datasets/coco.hpp"
#include "datasets/file_kinds.hpp"
#include "datasets/file_list.hpp"
#include "datasets/label_files.hpp"
#include "datasets/pairing.hpp"
#include "datasets/text_lines.hpp"
#include "datasets/yolo_config.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

bool is_voc_split(const fs::path& path) {
  return lower_case(path.extension()) == ".txt" &&
         fs::absolute(path).lexically_normal().parent_path().parent_path().filename() ==
             "ImageSets";
}

/// YOLO's lines are all numbers, and its coordinates small.
bool looks_like_yolo(const std::vector<Pair>& pairs) {
  for (const Pair& pair : pairs) {
    for (const Line& line : pair.label.empty() ? std::vector<Line>() : read_lines(pair.label)) {
      const auto fields = fields_of(line.text);
      if (fields.empty() || line.text.starts_with('#')) continue;
      return number_in(fields[0]) &&
             std::all_of(fields.begin() + 1, fields.end(),
                         [](std::string_view field) { return number_in(field).value_or(0) <= 2; });
    }
  }
  return true;
}

void warn_of(const std::vector<std::string>& files, const char* what, const Context& context) {
  if (files.empty()) return;
  context.warn(message("left out ", what, ": ", files.size(), " (", format_list(files), ")"));
}

/// `declared_value_count` comes from `kpt_shape`. If it is 0, a sample of the label files decides.
YoloSchema make_yolo_schema(ClassNames names, std::size_t declared_value_count,
                            const std::vector<Pair>& pairs, Purpose purpose) {
  if (declared_value_count > 0 || purpose == Purpose::predict)
    return {std::move(names), declared_value_count};
  constexpr std::size_t sample_size = 200;
  std::vector<fs::path> files;
  for (const Pair& pair : pairs) {
    if (!pair.label.empty() && !pair.image.empty()) files.emplace_back(pair.label);
    if (files.size() == sample_size) break;
  }
  return {std::move(names), infer_keypoint_value_count(files)};
}

/// `yolo` is set if the label files are YOLO's.
AnnotatedImage read_labels(const fs::path& file, const std::optional<YoloSchema>& yolo) {
  if (yolo) return file.empty() ? AnnotatedImage() : read_yolo(file, *yolo);
  const std::string suffix = lower_case(file.extension());
  if (suffix == ".xml") return read_voc(file);
  if (suffix == ".json") return read_labelme(file);
  AnnotatedImage image;
  for (TextBox& line : read_text_boxes(file, false)) image.boxes.push_back(std::move(line.box));
  return image;
}

const char* format_of(const fs::path& file) {
  const std::string suffix = lower_case(file.extension());
  if (suffix == ".xml") return "PASCAL VOC";
  return suffix == ".json" ? "LabelMe" : "boxes as text";
}

/// In YOLO an image with no label file is background; elsewhere nobody has looked at it yet.
AnnotatedSet read_pairs(const std::vector<Pair>& pairs, const std::optional<YoloSchema>& yolo,
                        Purpose purpose, bool need_images, const Context& context) {
  std::vector<const Pair*> whole;
  std::vector<std::string> unlabelled;
  std::vector<std::string> orphans;
  for (const Pair& pair : pairs) {
    if (yolo && !pair.other_format_label.empty() && purpose != Purpose::predict) {
      throw Error(pair.image, " has no YOLO .txt file and would be read as background, but it has ",
                  pair.other_format_label, ". Convert all label files to one format");
    }
    if (pair.image.empty() && (need_images || yolo))
      orphans.push_back(pair.label);
    else if (pair.label.empty() && !yolo && purpose != Purpose::predict)
      unlabelled.push_back(pair.image);
    else
      whole.push_back(&pair);
  }
  warn_of(unlabelled, "images that have no label file", context);
  warn_of(orphans, "label files that have no image", context);
  AnnotatedSet set{std::vector<AnnotatedImage>(whole.size())};
  if (!whole.empty()) set.format = yolo ? "YOLO" : format_of(whole[0]->label);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    context.throw_if_cancelled();
    if (purpose != Purpose::predict) set.images[i] = read_labels(whole[i]->label, yolo);
    set.images[i].path = whole[i]->image.empty() ? whole[i]->label : whole[i]->image;
  }
  // The object would otherwise be learned and scored as background.
  std::vector<std::string> missing_boxes;
  const auto is_incomplete = [](const AnnotatedImage& image) {
    return !image.missing_box_location.empty();
  };
  for (const AnnotatedImage& image : set.images) {
    if (is_incomplete(image)) missing_boxes.push_back(image.missing_box_location);
  }
  std::erase_if(set.images, is_incomplete);
  warn_of(missing_boxes, "images that have an <object> with no <bndbox>", context);
  return set;
}

std::vector<Pair> voc_split_pairs(const fs::path& split, const Context& context) {
  const fs::path root = (split.parent_path() / "../..").lexically_normal();
  std::map<std::string, Pair> by_name;
  for (const Pair& pair : pairs_in(root / "Annotations", context)) {
    const fs::path file = pair.label.empty() ? pair.image : pair.label;
    by_name.emplace(file.stem(), pair);
  }
  std::vector<Pair> pairs;
  std::set<std::string> seen;
  for (const Line& line : read_lines(split)) {
    // A class's own list has a second column, and some lists give whole file names.
    for (const std::string& name : {line.text, line.text.substr(0, line.text.find_first_of(" \t")),
                                    fs::path(line.text).stem().string(), std::string()}) {
      if (name.empty())
        throw Error(split.string(), ":", line.number, ": there is no image or annotation named '",
                    line.text, "'");
      if (!by_name.contains(name)) continue;
      if (seen.insert(name).second) pairs.push_back(by_name[name]);
      break;
    }
  }
  return pairs;
}

std::vector<Pair> yolo_pairs(const fs::path& yaml, Purpose purpose, const Context& context) {
  std::vector<Pair> pairs;
  for (const fs::path& part : yolo_split(yaml, purpose)) {
    if (fs::is_directory(part)) {
      for (const Pair& pair : pairs_in(part, context, ".txt")) pairs.push_back(pair);
      continue;
    }
    const Listing listed = read_file_list(part);
    for (Index i = 0; i < listed.size(); ++i)
      pairs.push_back({std::string(listed.name(i)), text_file_of(listed.name(i))});
  }
  return pairs;
}

std::optional<AnnotatedSet> read_folder(const fs::path& folder, Purpose purpose, bool need_images,
                                        const Context& context) {
  const std::vector<Pair> pairs = pairs_in(folder, context);
  std::vector<fs::path> labels;
  for (const Pair& pair : pairs) {
    if (!pair.label.empty()) labels.emplace_back(pair.label);
  }
  const bool paired = std::any_of(pairs.begin(), pairs.end(), [](const Pair& pair) {
    return !pair.label.empty() && !pair.image.empty();
  });
  if (labels.size() == 1 && !paired && labels[0].extension() == ".json")
    return read_coco(labels[0], need_images, context);
  if (labels.empty() || (need_images && !paired)) return std::nullopt;
  std::optional<YoloSchema> yolo;
  if (lower_case(labels[0].extension()) == ".txt" && looks_like_yolo(pairs)) {
    const fs::path directory = labels[0].parent_path();
    yolo = make_yolo_schema(find_class_names(directory), find_keypoint_value_count(directory),
                            pairs, purpose);
  }
  return read_pairs(pairs, yolo, purpose, need_images, context);
}

}  // namespace

bool is_box_set(const fs::path& path) {
  if (fs::is_directory(path))
    return fs::is_directory(path / "Annotations") && fs::is_directory(path / "JPEGImages");
  const std::string suffix = lower_case(path.extension());
  return suffix == ".json" || suffix == ".yaml" || suffix == ".yml" || is_voc_split(path);
}

std::optional<AnnotatedSet> read_box_set(const fs::path& path, Purpose purpose, bool need_images,
                                         const Context& context) {
  if (fs::is_directory(path)) {
    if (is_box_set(path)) return read_folder(path / "Annotations", purpose, need_images, context);
    if (!fs::is_regular_file(path / "data.yaml"))
      return read_folder(path, purpose, need_images, context);
    return read_box_set(path / "data.yaml", purpose, need_images, context);
  }
  if (!is_box_set(path))
    throw Error(path.string(),
                " is not a COCO .json, a YOLO .yaml, a VOC list in ImageSets or a folder");
  if (is_voc_split(path))
    return read_pairs(voc_split_pairs(path, context), std::nullopt, purpose, need_images, context);
  if (lower_case(path.extension()) == ".json") return read_coco(path, need_images, context);
  const std::vector<Pair> pairs = yolo_pairs(path, purpose, context);
  const YoloSchema schema =
      make_yolo_schema(read_class_names(path), read_keypoint_value_count(path), pairs, purpose);
  return read_pairs(pairs, schema, purpose, need_images, context);
}

}  // namespace fovea
