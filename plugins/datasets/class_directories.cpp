#include "datasets/class_directories.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "datasets/csv.hpp"
#include "datasets/mask_pairs.hpp"
#include "datasets/path_names.hpp"
#include "datasets/text_lines.hpp"
#include "datasets/unread_annotations.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

/// A subdirectory of the root that holds images, at any depth.
struct Subdirectory {
  std::string name;
  DirectoryRole role = DirectoryRole::ordinary;
  Index image_count = 0;
  std::set<std::string_view> nested_directories{};  ///< the parents of images, relative to it
  bool has_direct_images = false;

  bool is_nested() const { return !has_direct_images && nested_directories.size() > 1; }
};

class LayoutChecker {
 public:
  LayoutChecker(fs::path root, const DirectoryListing& directory)
      : root_(std::move(root)), directory_(directory), names_(directory.listing.classes.texts()) {
    for (const std::string& name : names_)
      subdirectories_.push_back({name, get_directory_role(name)});
    const Listing& listing = directory.listing;
    for (Index item = 0; item < listing.size(); ++item) {
      Subdirectory& subdirectory = subdirectories_[listing.labels_of(item)[0]];
      const std::string_view parent = get_relative_directory(listing.name(item), root_.native());
      ++subdirectory.image_count;
      if (parent.size() > subdirectory.name.size())
        subdirectory.nested_directories.insert(parent.substr(subdirectory.name.size() + 1));
      else
        subdirectory.has_direct_images = true;
    }
  }

  /// "train" and "test" are also names of classes, so one such name alone proves nothing.
  void reject_splits() const {
    std::map<std::string, std::vector<const Subdirectory*>> splits_by_affix;
    for (const Subdirectory& subdirectory : subdirectories_) {
      if (const SplitName name = parse_split_name(subdirectory.name); !name.split.empty())
        splits_by_affix[name.affix].push_back(&subdirectory);
    }
    for (const auto& [affix, splits] : splits_by_affix) {
      if (!are_splits(splits)) continue;
      const auto training = std::ranges::find_if(splits, [](const Subdirectory* split) {
        return parse_split_name(split->name).split.starts_with("train");
      });
      const Subdirectory* example = training == splits.end() ? splits[0] : *training;
      const bool has_config = fs::is_regular_file(root_ / "data.yaml");
      throw Error(root_.string(), " holds splits, not classes: ", format_list(names_),
                  ". Name one split, such as ",
                  (root_ / (has_config ? "data.yaml" : example->name)).string());
    }
  }

  void reject_mask_directories() const {
    const bool has_image_directory =
        count_role(DirectoryRole::images) > 0 ||
        (count_role(DirectoryRole::split) > 0 && count_class_names() == 0);
    if (!has_image_directory || count_role(DirectoryRole::masks) == 0 || count_class_names() > 1)
      return;
    throw Error(root_.string(), " holds images and masks, not classes: ", format_list(names_),
                ". Fovea does not read masks");
  }

  void reject_unread_annotations(TruthUse use) const {
    const bool has_doubtful_names =
        count_role(DirectoryRole::ordinary) < 2 && !is_good_parts_directory();
    for (const AnnotationFile& file : find_annotation_files(directory_)) {
      const bool has_unread_boxes = use == TruthUse::boxes && file.has_geometry;
      const bool has_unread_labels =
          !file.names_directory &&
          (has_doubtful_names ? file.has_labels || file.has_geometry
                              : file.has_labels && is_csv_file(file.path) &&
                                    has_conflicting_labels(file.path, directory_.listing));
      if (!has_unread_boxes && !has_unread_labels) continue;
      throw Error(file.path.string(), " annotates the images in ", root_.string(),
                  ", but the directory names (", format_list(names_),
                  ") would be read in its place. Name that file as the data, or move it out if the "
                  "directories are the classes");
    }
  }

  /// Directories that only store images, and a single directory around the real classes.
  void reject_containers() const {
    const Subdirectory& first = subdirectories_[0];
    if (subdirectories_.size() == 1 && first.is_nested() && !is_good_parts_directory()) {
      throw Error(root_.string(), " holds only the directory ", first.name,
                  ", which is not a class: it has the subdirectories ",
                  format_list({first.nested_directories.begin(), first.nested_directories.end()}),
                  ". Name the directory that holds the class directories, such as ",
                  (root_ / first.name).string());
    }
    // "label_0" and "label_1" are plausible classes; "images_1" and "images_2" are not.
    const bool is_numbered_series = subdirectories_.size() > 1 &&
                                    first.role != DirectoryRole::images &&
                                    count_role(first.role) == std::ssize(subdirectories_);
    if (count_class_names() == 0 && !is_numbered_series) {
      const std::vector<std::string>& files = directory_.sidecars;
      throw Error(root_.string(), " has no class directories, only ", format_list(names_),
                  files.empty() ? "" : ", and files that would not be read, such as " + files[0],
                  ". Name an annotation file as the data, or give each class a directory");
    }
    if (count_class_names() < 2 && !is_good_parts_directory() &&
        directory_.omitted_image_count >= directory_.listing.size()) {
      throw Error(root_.string(), " has ", directory_.omitted_image_count,
                  " images in no class directory, such as ", directory_.first_omitted_image,
                  ", and only ", directory_.listing.size(), " in ", format_list(names_),
                  ". Give each class a directory");
    }
  }

 private:
  Index count_role(DirectoryRole role) const {
    return std::ranges::count(subdirectories_, role, &Subdirectory::role);
  }

  /// "part1" and "batch2" may be classes in inspection.
  Index count_class_names() const {
    return count_role(DirectoryRole::ordinary) + count_role(DirectoryRole::shard);
  }

  /// Inspection trains on one class, which may have any subdirectories and logs.
  bool is_good_parts_directory() const {
    static const std::set<std::string> names{"good", "ok", "normal", "pass"};
    return names_.size() == 1 && names.contains(lower_case(names_[0]));
  }

  /// `candidates` differ only in their split word, such as "seg_train" and "seg_test".
  bool are_splits(const std::vector<const Subdirectory*>& candidates) const {
    std::set<std::string> words;
    Index image_count = 0;
    Index other_class_count = count_class_names();
    for (const Subdirectory* candidate : candidates) {
      words.insert(parse_split_name(candidate->name).split);
      image_count += candidate->image_count;
      if (candidate->role == DirectoryRole::ordinary) --other_class_count;
    }
    if (words.size() > 1) {
      return other_class_count < 2 || 3 * image_count > 2 * directory_.listing.size() ||
             std::ranges::any_of(candidates, &Subdirectory::is_nested);
    }
    // A training split of class directories, beside a directory with the same classes or with none.
    const Subdirectory& split = *candidates[0];
    if (split.role != DirectoryRole::split || !words.begin()->starts_with("train") ||
        !split.is_nested())
      return false;
    const auto has_same_classes = [&](const Subdirectory& other) {
      return &other != &split && other.nested_directories == split.nested_directories;
    };
    return other_class_count == 0 ||
           (other_class_count == 1 && std::ranges::any_of(subdirectories_, has_same_classes));
  }

  fs::path root_;
  const DirectoryListing& directory_;
  std::vector<std::string> names_;
  std::vector<Subdirectory> subdirectories_;
};

}  // namespace

void check_class_directories(const fs::path& root, const DirectoryListing& directory, TruthUse use,
                             const Context& context) {
  if (directory.listing.classes.size() == 0) return;
  const LayoutChecker checker(root, directory);
  checker.reject_splits();
  checker.reject_mask_directories();
  reject_named_masks(root, directory.listing, context);
  if (use == TruthUse::none) return;
  reject_mask_class(root, directory.listing, context);
  checker.reject_unread_annotations(use);
  checker.reject_containers();
}

}  // namespace fovea
