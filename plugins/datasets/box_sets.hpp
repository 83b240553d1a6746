// Works out which format a set with boxes is in, and pairs its label files with its images.
#pragma once

#include <filesystem>
#include <optional>

#include "datasets/annotations.hpp"

namespace fovea {

/// Whether the path can only be a set with boxes: a COCO file, a YOLO data file, a VOC split or
/// root.
bool is_box_set(const std::filesystem::path& path);

/// Without `need_images`, a label file that has no image stands for it. Returns nothing for a
/// folder that has no label files.
std::optional<AnnotatedSet> read_box_set(const std::filesystem::path& path, Purpose purpose,
                                         bool need_images, const Context& context);

}  // namespace fovea
