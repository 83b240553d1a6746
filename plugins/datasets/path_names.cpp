#include "datasets/path_names.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/text.hpp"

namespace fovea {
namespace {

using WordSet = std::set<std::string_view>;

// clang-format off
const WordSet split_words{
    "train", "training", "trainval", "test", "testing", "val", "valid", "validation", "dev", "eval",
    "evaluation", "holdout"};
const WordSet image_words{
    "image", "images", "img", "imgs", "photos", "pictures", "pics", "frames", "data", "dataset",
    "files", "jpegimages", "pngimages"};
const WordSet mask_words{
    "mask", "masks", "label", "labels", "annotation", "annotations", "annot", "ann", "gt", "truth",
    "groundtruth", "seg", "segs", "segmentation", "segmentations", "trimap", "trimaps", "targets"};
const WordSet shard_words{
    "batch", "part", "shard", "chunk", "fold", "set", "subset", "folder", "dir", "task", "job"};
const WordSet extra_words{
    "unlabeled", "unlabelled", "extra", "pred", "predictions", "previews", "overlays", "thumbnails",
    "thumbs", "samples"};
/// Words that only qualify one of the others, as in "ground_truth" or "all_images".
const WordSet qualifier_words{
    "ground", "class", "object", "semantic", "instance", "fine", "all", "raw", "rgb", "jpg", "jpeg",
    "png"};
// clang-format on

enum class CharacterKind : std::uint8_t { separator, digit, upper, lower };

CharacterKind get_character_kind(char character) {
  if (character >= '0' && character <= '9') return CharacterKind::digit;
  if (character >= 'A' && character <= 'Z') return CharacterKind::upper;
  const bool is_letter =
      (character >= 'a' && character <= 'z') || static_cast<unsigned char>(character) >= 0x80;
  return is_letter ? CharacterKind::lower : CharacterKind::separator;
}

bool is_number_word(const std::string& word) {
  return get_character_kind(word[0]) == CharacterKind::digit;
}

bool is_filler_word(const std::string& word) {
  return is_number_word(word) || image_words.contains(word) || shard_words.contains(word) ||
         qualifier_words.contains(word);
}

}  // namespace

std::vector<std::string> split_name_words(std::string_view name) {
  using enum CharacterKind;
  std::vector<std::string> words;
  CharacterKind previous = separator;
  for (const char character : name) {
    const CharacterKind kind = get_character_kind(character);
    if (kind != separator) {
      if (kind != previous && !(previous == upper && kind == lower)) words.emplace_back();
      words.back() += character;
    }
    previous = kind;
  }
  for (std::string& word : words) word = lower_case(word);
  return words;
}

DirectoryRole get_directory_role(std::string_view name) {
  const std::vector<std::string> words = split_name_words(name);
  const auto has_word = [&](const WordSet& set) {
    return std::ranges::any_of(words, [&](const std::string& word) { return set.contains(word); });
  };
  const auto is_conventional = [](const std::string& word) {
    return is_filler_word(word) || split_words.contains(word) || mask_words.contains(word) ||
           extra_words.contains(word);
  };
  if (!std::ranges::all_of(words, is_conventional)) return DirectoryRole::ordinary;
  if (has_word(mask_words)) return DirectoryRole::masks;
  if (has_word(split_words)) return DirectoryRole::split;
  if (has_word(extra_words)) return DirectoryRole::extra;
  if (has_word(image_words)) return DirectoryRole::images;
  return has_word(shard_words) ? DirectoryRole::shard : DirectoryRole::ordinary;
}

SplitName parse_split_name(std::string_view name) {
  SplitName parsed;
  for (const std::string& word : split_name_words(name)) {
    if (parsed.split.empty() && split_words.contains(word))
      parsed.split = word;
    else if (!is_filler_word(word))
      parsed.affix += word;
  }
  return parsed;
}

ImageStem parse_image_stem(std::string_view path) {
  ImageStem stem;
  for (const std::string& word : split_name_words(get_file_stem(path))) {
    if (mask_words.contains(word))
      stem.has_mask_word = true;
    else if (!image_words.contains(word) && !qualifier_words.contains(word))
      stem.key += word + ' ';
  }
  return stem;
}

std::string_view get_file_name(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

std::string_view get_file_stem(std::string_view path) {
  const std::string_view name = get_file_name(path);
  return name.substr(0, name.rfind('.'));
}

std::string_view get_relative_directory(std::string_view path, std::string_view root) {
  if (!path.starts_with(root)) return {};
  path.remove_prefix(root.size());
  if (path.starts_with('/')) path.remove_prefix(1);
  const std::size_t end = path.rfind('/');
  return path.substr(0, end == std::string_view::npos ? 0 : end);
}

}  // namespace fovea
