#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "datasets/json_file.hpp"
#include "datasets/label_files.hpp"

namespace fovea {
namespace {

void read_shape(JsonObject shape, std::vector<Annotation>& boxes) {
  std::string label;
  std::string kind;
  std::vector<double> coordinates;
  for (simdjson::ondemand::field field : shape) {
    if (field.value().type() == JsonType::null) continue;
    if (field.key() == "label")
      label = json_id(field.value()).text;
    else if (field.key() == "shape_type")
      kind = std::string_view(field.value().get_string());
    else if (field.key() == "points") {
      for (auto point : field.value().get_array()) {
        for (auto coordinate : point.get_array())
          coordinates.push_back(json_number(coordinate.value()));
      }
    }
  }
  if (kind == "point" || kind == "points" || kind == "line") return;
  if (label.empty() || coordinates.size() < 4 || coordinates.size() % 2 != 0)
    throw Error("it needs a 'label' and two or more 'points'");
  if (kind == "circle") {
    const double radius =
        std::hypot(coordinates[2] - coordinates[0], coordinates[3] - coordinates[1]);
    coordinates[2] = coordinates[0] + radius;
    coordinates[3] = coordinates[1] + radius;
    coordinates[0] -= radius;
    coordinates[1] -= radius;
  }
  boxes.push_back(Annotation::around(label, coordinates));
}

}  // namespace

AnnotatedImage read_labelme(const std::filesystem::path& file) {
  AnnotatedImage image;
  JsonFile json(file);
  json.read([&](JsonValue root) {
    bool has_shapes = false;
    for (simdjson::ondemand::field field : root.get_object()) {
      if (field.value().type() == JsonType::null) continue;
      if (field.key() == "imageWidth")
        image.width = json_number(field.value());
      else if (field.key() == "imageHeight")
        image.height = json_number(field.value());
      else if (field.key() == "shapes") {
        has_shapes = true;
        json.each(field.value(), "shapes",
                  [&](JsonObject shape) { read_shape(shape, image.boxes); });
      }
    }
    if (!has_shapes) throw Error("it has no 'shapes', so it is not a LabelMe file");
  });
  return image;
}

}  // namespace fovea
