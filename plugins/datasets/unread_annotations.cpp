#include "datasets/unread_annotations.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "common/files.hpp"
#include "datasets/csv.hpp"
#include "datasets/path_names.hpp"
#include "datasets/text_lines.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

/// The values and keys of a CSV, JSON or XML text, without parsing its structure.
struct TokenSet {
  explicit TokenSet(std::string_view text) {
    while (!text.empty()) {
      const std::size_t end = std::min(text.find_first_of(",;\t\r\n\"<>[]{}"), text.size());
      std::string_view token = text.substr(0, end);
      text.remove_prefix(std::min(end + 1, text.size()));
      if (token.starts_with(':')) token.remove_prefix(1);
      token = trimmed(token);
      if (token.empty()) continue;
      values.insert(token);
      file_names.insert(get_file_name(token));
      for (const auto field : token | std::views::split(' '))
        number_count += number_in(std::string_view(field)) ? 1 : 0;
    }
  }

  std::unordered_set<std::string_view> values;
  std::unordered_set<std::string_view> file_names;  ///< of the values, read as paths
  Index number_count = 0;
};

bool has_label_word(std::string_view text) {
  static const std::set<std::string_view> words{
      "label", "labels",     "class",       "classes", "category",    "categories", "target",
      "tags",  "annotation", "annotations", "truth",   "groundtruth", "gt",         "train"};
  return std::ranges::any_of(split_name_words(text),
                             [](const std::string& word) { return words.contains(word); });
}

}  // namespace

std::vector<AnnotationFile> find_annotation_files(const DirectoryListing& directory) {
  constexpr std::size_t max_file_count = 16;
  constexpr std::size_t max_prefix_size = 1 << 20;
  static const std::set<std::string> suffixes{".csv", ".tsv", ".json", ".jsonl", ".xml"};
  std::vector<std::pair<std::ptrdiff_t, std::string_view>> by_depth;
  for (const std::string& path : directory.sidecars) {
    if (suffixes.contains(lower_case(fs::path(path).extension())))
      by_depth.emplace_back(std::ranges::count(path, '/'), path);
  }
  std::ranges::sort(by_depth);

  const Listing& listing = directory.listing;
  const std::vector<std::string> classes = listing.classes.texts();
  std::vector<AnnotationFile> files;
  for (const auto& [depth, path] : by_depth | std::views::take(max_file_count)) {
    const std::string text = read_file_prefix(path, max_prefix_size);
    const TokenSet tokens(text);
    AnnotationFile file{path};
    file.has_labels = has_label_word(get_file_stem(path)) ||
                      has_label_word(std::string_view(text).substr(0, text.find_first_of("\r\n")));
    Index image_count = 0;
    for (Index item = 0; item < listing.size(); ++item) {
      // A numeric stem would match a count or an index in any file.
      const std::string_view stem = get_file_stem(listing.name(item));
      const bool has_stem =
          tokens.file_names.contains(stem) && (file.has_labels || !number_in(stem));
      if (has_stem || tokens.file_names.contains(get_file_name(listing.name(item)))) ++image_count;
    }
    if (image_count == 0) continue;
    file.has_geometry = tokens.number_count >= 4 * image_count || tokens.values.contains("bbox") ||
                        tokens.values.contains("xmin");
    // In COCO and CVAT, "images" is a key and not a label.
    file.names_directory = std::ranges::any_of(classes, [&](const std::string& name) {
      return tokens.values.contains(name) && get_directory_role(name) != DirectoryRole::images;
    });
    files.push_back(std::move(file));
  }
  return files;
}

bool has_conflicting_labels(const fs::path& table, const Listing& listing) {
  Listing rows;
  try {
    rows = read_csv(table, {.with_classes = true, .needs_classes = true}, {});
  } catch (const Error&) {
    return false;
  }
  // A stem that occurs in several classes identifies no image.
  constexpr int ambiguous = -1;
  std::unordered_map<std::string_view, int> class_by_stem;
  for (Index item = 0; item < listing.size(); ++item) {
    const int label = listing.labels_of(item)[0];
    int& entry = class_by_stem.try_emplace(get_file_stem(listing.name(item)), label).first->second;
    if (entry != label) entry = ambiguous;
  }
  std::map<int, std::set<int>> labels_by_class;
  std::map<int, std::set<int>> classes_by_label;
  for (Index row = 0; row < rows.size(); ++row) {
    const auto entry = class_by_stem.find(get_file_stem(rows.name(row)));
    if (entry == class_by_stem.end() || entry->second == ambiguous) continue;
    for (const int label : rows.labels_of(row)) {
      labels_by_class[entry->second].insert(label);
      classes_by_label[label].insert(entry->second);
    }
  }
  const auto has_several = [](const auto& entry) { return entry.second.size() > 1; };
  return std::ranges::any_of(labels_by_class, has_several) &&
         std::ranges::any_of(classes_by_label, has_several);
}

}  // namespace fovea
