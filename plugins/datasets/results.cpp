#include "datasets/results.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <numeric>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "datasets/folders.hpp"
#include "datasets/json_file.hpp"
#include "datasets/label_files.hpp"
#include "datasets/text_lines.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

/// Finds numbers by text without making a string.
class Lookup {
 public:
  static constexpr int ambiguous = -2;

  void add(std::string text, int number) {
    const auto [entry, is_new] = numbers_.emplace(std::move(text), number);
    if (!is_new && entry->second != number) entry->second = ambiguous;
  }
  int find(std::string_view text) const {
    const auto found = numbers_.find(text);
    return found == numbers_.end() ? -1 : found->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, int, Hash, std::equal_to<>> numbers_;
};

std::string text_of_id(const std::string& json) {
  if (!json.starts_with('"')) return json.substr(0, json.size() - (json.ends_with(".0") ? 2 : 0));
  simdjson::dom::parser parser;
  return std::string(trimmed(parser.parse(json).get_string().value()));
}

/// The truth's images and classes, by id and by name.
class Directory {
 public:
  Directory(const AnnotatedSet& truth, const std::vector<std::string>& classes) {
    for (int i = 0; i < std::ssize(truth.images); ++i) {
      const AnnotatedImage& image = truth.images[i];
      const std::string stem = fs::path(image.path).stem();
      if (image.id.empty())
        add_numeric_id(stem, i);
      else
        image_ids_.add(text_of_id(image.id), i);
      image_names_.add(image.path, i);
      if (!image.file_name.empty()) image_names_.add(image.file_name, i);
      image_names_.add(stem, i);
    }
    for (int c = 0; c < std::ssize(classes); ++c) class_names_.add(classes[c], c);
    for (const AnnotatedSet::Class& each : truth.classes)
      class_ids_.add(text_of_id(each.id), class_names_.find(each.name));
  }

  int image_named(std::string_view name) const {
    int image = image_names_.find(name);
    if (image == -1) image = image_names_.find(fs::path(name).stem().native());
    if (image == Lookup::ambiguous) throw Error("the truth has several images named '", name, "'");
    if (image == -1) image = image_ids_.find(name);
    if (image < 0) throw Error("the truth has no image '", name, "'");
    return image;
  }
  int image_with_id(std::string_view id) const {
    const int image = image_ids_.find(id);
    return image >= 0 ? image : image_named(id);
  }

  int class_named(std::string_view name) const { return class_names_.find(name); }
  int class_with_id(std::string_view id) const {
    const int known = class_ids_.find(id);
    return known >= 0 ? known : class_named(id);
  }

 private:
  /// Tools that convert VOC to COCO number the image 000042.jpg as 42.
  void add_numeric_id(const std::string& stem, int image) {
    if (stem.empty() || stem.find_first_not_of("0123456789") != std::string::npos) return;
    image_ids_.add(stem.substr(std::min(stem.find_first_not_of('0'), stem.size() - 1)), image);
  }

  Lookup image_ids_;
  Lookup image_names_;
  Lookup class_ids_;
  Lookup class_names_;
};

struct Found {
  int image = -1;
  int label = -1;
  std::array<double, 4> box{};
  double score = 0;
};

/// A run of consecutive detections.
struct Part {
  std::vector<Found> found;
  std::set<std::string> unknown_classes;
};

void read_detections(JsonFile& file, JsonValue root, const Directory& directory, Part& part) {
  if (root.type() != JsonType::array) throw Error("COCO results are a list of detections");
  std::string_view last_id;
  int last_image = -1;
  file.each(root, "", [&](JsonObject object) {
    Found& found = part.found.emplace_back();
    unsigned seen = 0;
    for (simdjson::ondemand::field field : object) {
      const simdjson::ondemand::raw_json_string key = field.key();
      if (key == "image_id") {
        const std::string_view id = json_id(field.value()).text;
        if (last_image < 0 || id != last_id) last_image = directory.image_with_id(id);
        last_id = id;
        found.image = last_image;
      } else if (key == "category_id") {
        const std::string_view id = json_id(field.value()).text;
        found.label = directory.class_with_id(id);
        if (found.label < 0) part.unknown_classes.emplace(id);
        seen |= 1;
      } else if (key == "bbox") {
        found.box = json_box(field.value());
        seen |= 2;
      } else if (key == "score") {
        found.score = json_number(field.value());
        seen |= 4;
      }
    }
    if (found.image < 0 || seen != 7)
      throw Error("it needs 'image_id', 'category_id', 'bbox' and 'score'");
  });
}

std::vector<Part> read_json(const fs::path& path, const Directory& directory,
                            const Context& context) {
  const std::vector<JsonFile> pieces = JsonFile::split_list(path);
  std::vector<Part> parts(pieces.size());
  const auto read = [&](JsonFile file, Part& part) {
    file.read([&](JsonValue root) { read_detections(file, root, directory, part); });
  };
  try {
    context.parallel_for(std::ssize(pieces), [&](Index i) { read(pieces[i], parts[i]); });
  } catch (const Error&) {
    // A cut fell inside a detection, or the file is at fault; read whole, it says where.
    parts.assign(1, {});
    read(JsonFile(path), parts[0]);
  }
  return parts;
}

Part read_text_folder(const fs::path& folder, const Directory& directory, const Context& context) {
  Part part;
  std::vector<std::string> files = files_below(folder, context).sidecars;
  const auto has_suffix = [](const char* suffix) {
    return [suffix](const std::string& file) { return lower_case(file).ends_with(suffix); };
  };
  if (std::ranges::none_of(files, has_suffix(".txt"))) {
    for (const char* suffix : {".json", ".jsonl", ".xml", ".csv"}) {
      if (const auto file = std::ranges::find_if(files, has_suffix(suffix)); file != files.end()) {
        throw Error(folder.string(), " has no .txt files of detections, but it has ", *file,
                    ". Pass a COCO results file by its own path");
      }
    }
  }
  std::erase_if(files, std::not_fn(has_suffix(".txt")));
  for (const fs::path file : files) {
    const std::vector<TextBox> lines = read_text_boxes(file, true);
    try {
      for (const auto& [box, score] : lines) {
        part.found.push_back({directory.image_named(file.stem().native()),
                              directory.class_named(box.label),
                              {box.x, box.y, box.width, box.height},
                              score});
        if (part.found.back().label < 0) part.unknown_classes.insert(box.label);
      }
    } catch (const Error& error) {
      throw Error(file.string(), ": ", error.what());
    }
  }
  return part;
}

}  // namespace

Results read_results(const fs::path& path, const AnnotatedSet& truth,
                     const std::vector<std::string>& classes, const Context& context) {
  if (!fs::exists(path)) throw Error("there is no file or folder ", path.string());
  const Directory directory(truth, classes);
  const std::vector<Part> parts = fs::is_directory(path)
                                      ? std::vector{read_text_folder(path, directory, context)}
                                      : read_json(path, directory, context);

  // Each part's rows get their places first, so that the parts can be copied in parallel.
  std::vector<Index> starts(truth.images.size() + 1);
  std::set<std::string> unknown;
  for (const Part& part : parts) {
    for (const Found& found : part.found) ++starts[found.image + 1];
    unknown.insert(part.unknown_classes.begin(), part.unknown_classes.end());
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Index> next = starts;
  std::vector<std::vector<Index>> places(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    places[i].reserve(parts[i].found.size());
    for (const Found& found : parts[i].found) places[i].push_back(next[found.image]++);
  }
  Array<double> exact({starts.back(), 6});
  Array<int> labels({starts.back()});
  context.parallel_for(std::ssize(parts), [&](Index i) {
    for (std::size_t k = 0; k < places[i].size(); ++k) {
      const auto& [image, label, box, score] = parts[i].found[k];
      std::copy_n(std::array{box[0], box[1], box[2], box[3], box[2] * box[3], score}.begin(), 6,
                  &exact[6 * places[i][k]]);
      labels[places[i][k]] = label;
    }
  });
  return {std::move(exact).freeze(), std::move(labels).freeze(), Tensor::of(std::move(starts)),
          std::move(unknown)};
}

}  // namespace fovea
