#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fovea/context.hpp"

namespace fovea {

/// An image and its label file. Either is empty if it is missing.
struct Pair {
  std::string image;
  std::string label;
  std::string other_format_label{};  ///< set if the image has a label file only in another format
};

/// Pairs the images and label files in and below a folder, by name. If the folder has only one of
/// the two, the other is sought in its twin: images/train for labels/train, JPEGImages for
/// Annotations. Label files have this suffix or, by default, the one that pairs most.
std::vector<Pair> pairs_in(const std::filesystem::path& folder, const Context& context,
                           const std::string& suffix = "");

/// The .txt file of an image, in the twin folder or beside it; empty if there is none.
std::string text_file_of(const std::filesystem::path& image);

}  // namespace fovea
