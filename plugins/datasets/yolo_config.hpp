#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "fovea/context.hpp"
#include "fovea/listing.hpp"

namespace fovea {

using ClassNames = std::map<int, std::string>;

/// The names in a data.yaml, or in a classes.txt or .names file with one on each line.
ClassNames read_class_names(const std::filesystem::path& file);

/// The names in such a file in this folder or one of the two above it; none if there is none.
ClassNames find_class_names(const std::filesystem::path& folder);

/// The product of a data.yaml's `kpt_shape`, or 0 if it has none.
std::size_t read_keypoint_value_count(const std::filesystem::path& yaml);

/// The same for a data.yaml in `directory` or one of the two above it.
std::size_t find_keypoint_value_count(const std::filesystem::path& directory);

/// The folders or lists of images of a data.yaml: `train` to train, and else `val` or `test`.
std::vector<std::filesystem::path> yolo_split(const std::filesystem::path& yaml, Purpose purpose);

}  // namespace fovea
