#pragma once

#include <filesystem>

#include "datasets/annotations.hpp"

namespace fovea {

/// Images are in the order of their ids, as pycocotools has them. Their paths lead to the usual
/// directories near the file. If no image is there, that is an error with `requires_images`, and
/// otherwise the paths stay as written.
AnnotatedSet read_coco(const std::filesystem::path& file, bool requires_images,
                       const Context& context);

}  // namespace fovea
