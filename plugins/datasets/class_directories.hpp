#pragma once

#include <cstdint>
#include <filesystem>

#include "datasets/folders.hpp"
#include "fovea/context.hpp"

namespace fovea {

/// What a graph takes from class directories: nothing, labels, or one box for each image.
enum class TruthUse : std::uint8_t { none, labels, boxes };

/// Throws, naming what it found, if the subdirectories of `root` are splits or hold masks. Unless
/// `use` is none, it also throws if they only store images whose truth lies elsewhere.
void check_class_directories(const std::filesystem::path& root, const DirectoryListing& directory,
                             TruthUse use, const Context& context);

}  // namespace fovea
