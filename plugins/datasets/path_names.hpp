// What the names of directories and files conventionally mean in a data set.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fovea {

enum class DirectoryRole : std::uint8_t {
  ordinary,  ///< any other name, such as that of a class
  images,    ///< "images", "JPEGImages", "images_part_2"
  masks,     ///< "masks", "ground_truth", "SegmentationClass"
  split,     ///< "train", "val2017", "TestImages"
  shard,     ///< "batch1", "part_2"
  extra,     ///< "unlabeled", "previews"
};

/// Lower-case words, delimited by punctuation, digits and camel case. Numbers are words too.
std::vector<std::string> split_name_words(std::string_view name);

DirectoryRole get_directory_role(std::string_view name);

struct SplitName {
  std::string split;  ///< such as "train"; empty if the name has no such word
  std::string affix;  ///< the other significant words, such as "seg" in "seg_train"
};
SplitName parse_split_name(std::string_view name);

struct ImageStem {
  std::string key;  ///< equal for an image and its mask, such as "image_07" and "07_mask"
  bool has_mask_word = false;
};
ImageStem parse_image_stem(std::string_view path);

/// The part of `path` after its last slash or backslash.
std::string_view get_file_name(std::string_view path);
/// `get_file_name` without the suffix.
std::string_view get_file_stem(std::string_view path);
/// The directories of `path` below `root`, joined by slashes. Empty if `path` lies elsewhere.
std::string_view get_relative_directory(std::string_view path, std::string_view root);

}  // namespace fovea
