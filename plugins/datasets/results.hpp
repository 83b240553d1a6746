#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "datasets/annotations.hpp"

namespace fovea {

/// Someone's detections for the images of a set, from a COCO results file or a folder with a text
/// file for each image. Images and classes are matched by id or else by name.
struct Results {
  Tensor exact;    ///< as in Boxes; by image, and then in the order of the file
  Tensor classes;  ///< i32: the place in `classes`, or -1
  Tensor starts;   ///< i64, images + 1
  std::set<std::string> unknown_classes;
};

Results read_results(const std::filesystem::path& path, const AnnotatedSet& truth,
                     const std::vector<std::string>& classes, const Context& context);

}  // namespace fovea
