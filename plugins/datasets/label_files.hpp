// The formats that have one file for each image. None of these sets the image's path.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "datasets/annotations.hpp"

namespace fovea {

/// PASCAL VOC's XML.
AnnotatedImage read_voc(const std::filesystem::path& file);

/// Any shape with an area gives its bounding box.
AnnotatedImage read_labelme(const std::filesystem::path& file);

/// A line of "class x1 y1 x2 y2" in VOC's pixels; a detection has its score second, and truth may
/// end in "difficult". The class may hold spaces.
struct TextBox {
  Annotation box;
  double score = 0;
};
std::vector<TextBox> read_text_boxes(const std::filesystem::path& file, bool with_scores);

struct YoloSchema {
  std::map<int, std::string> names{};    ///< if empty, a class is named by its index
  std::size_t keypoint_value_count = 0;  ///< per row of a pose set; 0 if long rows are polygons
};

/// Rows of "class x y width height", which keypoints may follow, or "class x y x y x y ...", in
/// fractions of the image's size.
AnnotatedImage read_yolo(const std::filesystem::path& file, const YoloSchema& schema);

/// Infers YoloSchema::keypoint_value_count from the geometry of the rows, where no `kpt_shape`
/// declares it.
std::size_t infer_keypoint_value_count(std::span<const std::filesystem::path> files);

}  // namespace fovea
