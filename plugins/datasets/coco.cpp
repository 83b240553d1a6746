#include "datasets/coco.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "datasets/json_file.hpp"
#include "datasets/text_lines.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

struct CocoImage {
  std::string key;
  AnnotatedImage image;
  std::optional<double> number{};
};

struct CocoBox {
  std::string image;
  std::string category;
  Annotation box;
};

struct CocoFile {
  std::vector<CocoImage> images;
  std::vector<CocoBox> boxes;
  std::vector<std::pair<std::string, AnnotatedSet::Class>> categories;
};

CocoImage read_image(JsonObject object) {
  CocoImage entry;
  for (simdjson::ondemand::field field : object) {
    if (field.value().type() == JsonType::null) continue;
    if (field.key() == "file_name")
      entry.image.path = std::string_view(field.value().get_string());
    else if (field.key() == "width")
      entry.image.width = json_number(field.value());
    else if (field.key() == "height")
      entry.image.height = json_number(field.value());
    else if (field.key() == "id") {
      const JsonId id = json_id(field.value());
      entry.key = id.text;
      entry.image.id = id.literal;
      entry.number = number_in(id.literal);
    }
  }
  if (entry.image.id.empty()) throw Error("it has no 'id'");
  if (entry.image.path.empty()) entry.image.path = entry.key;
  std::replace(entry.image.path.begin(), entry.image.path.end(), '\\', '/');
  entry.image.file_name = entry.image.path;
  return entry;
}

CocoBox read_box(JsonObject object) {
  CocoBox entry;
  std::optional<std::array<double, 4>> numbers;
  for (simdjson::ondemand::field field : object) {
    if (field.key() == "bbox")
      numbers = json_box(field.value());
    else if (field.key() == "image_id")
      entry.image = json_id(field.value()).text;
    else if (field.key() == "category_id")
      entry.category = json_id(field.value()).text;
    else if (field.key() == "iscrowd")
      entry.box.flags |= json_flag(field.value()) ? Boxes::crowd : 0;
    else if (field.key() == "area" && field.value().type() != JsonType::null)
      entry.box.area = json_number(field.value());
  }
  if (!numbers || entry.image.empty() || entry.category.empty())
    throw Error("it needs 'image_id', 'category_id' and 'bbox'");
  const auto [x, y, width, height] = *numbers;
  entry.box.x = std::min(x, x + width);
  entry.box.y = std::min(y, y + height);
  entry.box.width = std::abs(width);
  entry.box.height = std::abs(height);
  if (width == 0 || height == 0) entry.box.flags |= Boxes::no_area;
  return entry;
}

std::pair<std::string, AnnotatedSet::Class> read_category(JsonObject object) {
  const JsonId id = json_id(object["id"]);
  std::string_view name;
  return {std::string(id.text),
          {std::string(object["name"].get(name) == simdjson::SUCCESS ? trimmed(name) : id.text),
           std::string(id.literal)}};
}

CocoFile parse(const fs::path& path) {
  CocoFile coco;
  JsonFile file(path);
  file.read([&](JsonValue root) {
    if (root.type() != JsonType::object)
      throw Error("COCO truth is an object with 'images'; a list holds detections");
    for (simdjson::ondemand::field field : root.get_object()) {
      if (field.key() == "images")
        file.each(field.value(), "images",
                  [&](JsonObject each) { coco.images.push_back(read_image(each)); });
      else if (field.key() == "annotations")
        file.each(field.value(), "annotations",
                  [&](JsonObject each) { coco.boxes.push_back(read_box(each)); });
      else if (field.key() == "categories")
        file.each(field.value(), "categories",
                  [&](JsonObject each) { coco.categories.push_back(read_category(each)); });
    }
    if (coco.images.empty()) throw Error("it has no 'images', so it is not a COCO file");
  });
  return coco;
}

/// Names must differ as the ids do. Of two equal ones, a category that has boxes keeps it.
std::unordered_map<std::string, std::string> name_categories(CocoFile& coco) {
  std::unordered_set<std::string_view> used;
  for (const CocoBox& box : coco.boxes) used.insert(box.category);
  std::stable_partition(coco.categories.begin(), coco.categories.end(),
                        [&](const auto& entry) { return used.contains(entry.first); });
  std::erase_if(coco.categories, [seen = std::set<std::string>()](const auto& entry) mutable {
    return !seen.insert(entry.first).second;
  });
  std::unordered_map<std::string, std::string> names;
  std::set<std::string> taken;
  for (auto& [key, category] : coco.categories) {
    while (!taken.insert(category.name).second) category.name += message(" (", key, ")");
    names.emplace(key, category.name);
  }
  return names;
}

/// COCO's own layout is annotations/instances_val2017.json beside val2017/.
/// Returns false, and changes no path, if it finds no image.
bool locate_images(const fs::path& file, std::vector<AnnotatedImage>& images) {
  const fs::path folder = file.parent_path();
  const std::string stem = file.stem();
  std::vector<fs::path> places;
  for (const fs::path& base : {folder, folder / ".."}) {
    for (const fs::path& inner : {fs::path(), fs::path("images")}) {
      places.insert(places.end(), {base / inner / stem.substr(stem.rfind('_') + 1),
                                   base / inner / stem, base / inner});
    }
    places.push_back(base / "data");
  }
  // One folder for all, so that a missing image is never taken from another split.
  const auto count_in = [&](const fs::path& place, bool by_name) {
    const std::size_t step = images.size() / 50 + 1;
    int found = 0;
    std::error_code absent;
    for (std::size_t i = 0; i < images.size(); i += step) {
      found += fs::is_regular_file(place / (by_name ? fs::path(images[i].path).filename()
                                                    : fs::path(images[i].path)),
                                   absent)
                   ? 1
                   : 0;
    }
    return found;
  };
  fs::path best = folder;
  bool best_by_name = false;
  int most = 0;
  for (const bool by_name : {false, true}) {
    for (const fs::path& place : places) {
      if (const int found = count_in(place, by_name); found > most)
        std::tie(best, best_by_name, most) = std::tuple(place, by_name, found);
    }
  }
  if (most == 0) return false;
  for (AnnotatedImage& image : images)
    image.path = best / (best_by_name ? fs::path(image.path).filename() : fs::path(image.path));
  return true;
}

}  // namespace

AnnotatedSet read_coco(const fs::path& file, bool requires_images, const Context& context) {
  CocoFile coco = parse(file);
  const auto names = name_categories(coco);
  std::stable_sort(coco.images.begin(), coco.images.end(),
                   [](const CocoImage& a, const CocoImage& b) {
                     return std::tie(a.number, a.key) < std::tie(b.number, b.key);
                   });
  AnnotatedSet set{.format = "COCO"};
  std::unordered_map<std::string, std::size_t> places;
  for (CocoImage& entry : coco.images) {
    if (!places.emplace(entry.key, set.images.size()).second)
      throw Error(file.string(), ": two images have the id ", entry.image.id);
    set.images.push_back(std::move(entry.image));
  }
  Index strays = 0;
  for (std::size_t i = 0; i < coco.boxes.size(); ++i) {
    CocoBox& entry = coco.boxes[i];
    if (!names.contains(entry.category))
      throw Error(file.string(), ": annotations[", i, "]: 'categories' has no id ", entry.category);
    entry.box.label = names.at(entry.category);
    if (const auto place = places.find(entry.image); place != places.end())
      set.images[place->second].boxes.push_back(std::move(entry.box));
    else
      ++strays;
  }
  if (strays > 0 && strays == std::ssize(coco.boxes)) {
    throw Error(file.string(),
                ": no annotation has the id of an image; annotations[0] has the "
                "image_id ",
                coco.boxes[0].image, ", and the first image has the id ", set.images[0].id);
  }
  if (strays > 0)
    context.warn(message("left out boxes whose image is not in ", file.string(), ": ", strays));
  for (const auto& [key, category] : coco.categories) set.classes.push_back(category);
  if (!locate_images(file, set.images) && requires_images) {
    throw Error("found none of the images of ", file.string(), ", such as ", set.images[0].path,
                ", beside it or in a directory 'images'");
  }
  return set;
}

}  // namespace fovea
