#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <new>
#include <pugixml.hpp>
#include <string>

#include "datasets/file_kinds.hpp"
#include "datasets/label_files.hpp"
#include "datasets/text_lines.hpp"
#include "fovea/text.hpp"

namespace fovea {

AnnotatedImage read_voc(const std::filesystem::path& file) {
  const std::string text = read_named(file);
  const auto format_location = [&](std::ptrdiff_t offset) {
    const auto end = text.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text));
    return message(file.string(), ":", std::count(text.begin(), end, '\n') + 1);
  };
  pugi::xml_document document;
  if (const auto result = document.load_buffer(text.data(), text.size()); !result) {
    if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
    throw Error(format_location(result.offset), ": this is not valid XML: ", result.description());
  }
  const pugi::xml_node root = document.document_element();
  if (lower_case(root.name()) != "annotation")
    throw Error(format_location(root.offset_debug()), ": a VOC file holds <annotation>, not <",
                root.name(), ">");

  AnnotatedImage image;
  image.width = root.child("size").child("width").text().as_double();
  image.height = root.child("size").child("height").text().as_double();
  for (const pugi::xml_node object : root.children("object")) {
    const std::string name(trimmed(object.child_value("name")));
    if (name.empty())
      throw Error(format_location(object.offset_debug()), ": this <object> has no <name>");
    const pugi::xml_node corners = object.child("bndbox");
    if (!corners) {
      if (image.missing_box_location.empty())
        image.missing_box_location = format_location(object.offset_debug());
      continue;
    }
    const auto coordinate = [&](const char* tag) {
      const pugi::xml_node element = corners.child(tag);
      if (const auto number = number_in(trimmed(element.child_value()))) return *number;
      throw Error(format_location((element ? element : corners).offset_debug()), ": <", tag,
                  "> must be a number, not '", element.child_value(), "'");
    };
    const std::array values{coordinate("xmin"), coordinate("ymin"), coordinate("xmax"),
                            coordinate("ymax")};
    image.boxes.push_back(Annotation::of_pixels(name, values[0], values[1], values[2], values[3]));
    const std::string difficult = lower_case(std::string(trimmed(object.child_value("difficult"))));
    if (difficult == "true" || difficult == "yes" || number_in(difficult).value_or(0) != 0)
      image.boxes.back().flags |= Boxes::difficult;
  }
  return image;
}

}  // namespace fovea
