#include "datasets/pairing.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "datasets/file_kinds.hpp"
#include "datasets/folders.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

const Names image_folders{"images", "JPEGImages", "Images"};
const Names label_folders{"labels", "Annotations", "annotations"};

bool among(const Names& names, const fs::path& name) {
  return std::count(names.begin(), names.end(), name) > 0;
}

/// The folder with its last part that is one of `from` changed to one of `to`, if that exists.
fs::path twin_of(const fs::path& folder, const Names& from, const Names& to) {
  const fs::path whole = fs::absolute(folder).lexically_normal();
  std::vector<fs::path> parts(whole.begin(), whole.end());
  const auto part = std::find_if(parts.rbegin(), parts.rend(),
                                 [&](const fs::path& name) { return among(from, name); });
  for (std::size_t i = 0; i < to.size() && part != parts.rend(); ++i) {
    *part = to[i];
    fs::path twin;
    for (const fs::path& name : parts) twin /= name;
    if (fs::is_directory(twin))
      return folder.is_absolute() ? twin : twin.lexically_proximate(fs::current_path());
  }
  return {};
}

fs::path images_for(const fs::path& labels) {
  fs::path twin = twin_of(labels, label_folders, image_folders);
  for (const std::string& name : image_folders) {
    if (twin.empty() && fs::is_directory(labels / ".." / name)) twin = labels / ".." / name;
  }
  return twin;
}

/// Equal for an image and its label file: the path below the root, less suffix and telling folders.
std::string key_of(const fs::path& file, const fs::path& root) {
  fs::path key;
  for (const fs::path& part : file.lexically_relative(root).parent_path()) {
    if (!among(image_folders, part) && !among(label_folders, part)) key /= part;
  }
  return key / file.stem();
}

/// Text files that come with a set. One is a label file only if an image has its name.
bool is_companion(const fs::path& file) {
  static const std::set<std::string> names{"classes", "labels",   "license", "notes", "test",
                                           "train",   "trainval", "val",     "valid"};
  const std::string stem = lower_case(file.stem());
  return lower_case(file.extension()) == ".txt" &&
         (names.contains(stem) || stem.starts_with("readme"));
}

/// By key or else, where that is unambiguous, by the bare name: folders may have any names.
std::vector<Pair> pair_up(const Names& images, const fs::path& image_root, const Names& labels,
                          const fs::path& label_root) {
  std::vector<Pair> pairs;
  std::multimap<std::string, std::size_t> by_key;
  std::multimap<std::string, std::size_t> by_stem;
  for (const std::string& image : images) {
    by_key.emplace(key_of(image, image_root), pairs.size());
    by_stem.emplace(fs::path(image).stem(), pairs.size());
    pairs.push_back({image, ""});
  }
  Names unmatched;
  for (const std::string& label : labels) {
    const std::string key = key_of(label, label_root);
    if (by_key.count(key) > 1)
      throw Error(label, " could belong to several images, such as ",
                  pairs[by_key.find(key)->second].image);
    if (const auto found = by_key.find(key); found != by_key.end())
      pairs[found->second].label = label;
    else
      unmatched.push_back(label);
  }
  const bool keys_failed = unmatched.size() == labels.size();
  for (const std::string& label : unmatched) {
    const std::string stem = fs::path(label).stem();
    Pair* pair =
        keys_failed && by_stem.count(stem) == 1 ? &pairs[by_stem.find(stem)->second] : nullptr;
    if (pair && pair->label.empty())
      pair->label = label;
    else if (!is_companion(label))
      pairs.push_back({"", label});
  }
  return pairs;
}

/// The numbers of label files with and without an image.
std::pair<Index, Index> count_label_files(const std::vector<Pair>& pairs) {
  std::pair<Index, Index> counts;
  for (const Pair& pair : pairs) {
    if (!pair.label.empty()) ++(pair.image.empty() ? counts.second : counts.first);
  }
  return counts;
}

}  // namespace

std::vector<Pair> pairs_in(const fs::path& folder, const Context& context,
                           const std::string& suffix) {
  FolderFiles files = files_below(folder, context);
  fs::path image_root = folder;
  fs::path label_root = folder;
  if (files.images.empty()) {
    image_root = images_for(folder);
    if (!image_root.empty()) files.images = files_below(image_root, context).images;
  } else if (const fs::path twin = twin_of(folder, image_folders, label_folders); !twin.empty()) {
    label_root = twin;
    files.sidecars = files_below(twin, context).sidecars;
  }
  std::vector<Pair> best;
  std::pair<Index, Index> most{-1, 0};
  Names any_format_labels(files.images.size());
  for (const std::string& each : Names{".xml", ".json", ".txt"}) {
    Names labels = files.sidecars;
    std::erase_if(labels,
                  [&](const std::string& file) { return !lower_case(file).ends_with(each); });
    const bool is_candidate = suffix.empty() || each == suffix;
    if (labels.empty() && !is_candidate) continue;
    std::vector<Pair> pairs = pair_up(files.images, image_root, labels, label_root);
    for (std::size_t i = 0; i < files.images.size(); ++i) {
      if (!pairs[i].label.empty()) any_format_labels[i] = pairs[i].label;
    }
    if (!is_candidate) continue;
    const std::pair<Index, Index> counts = count_label_files(pairs);
    if (counts > most) std::tie(most, best) = std::pair(counts, std::move(pairs));
  }
  for (std::size_t i = 0; i < files.images.size(); ++i) {
    if (best[i].label.empty()) best[i].other_format_label = std::move(any_format_labels[i]);
  }
  return best;
}

std::string text_file_of(const fs::path& image) {
  for (const fs::path& folder :
       {twin_of(image.parent_path(), image_folders, label_folders), image.parent_path()}) {
    const fs::path file = folder / image.filename().replace_extension(".txt");
    if (!folder.empty() && fs::is_regular_file(file)) return file;
  }
  return "";
}

}  // namespace fovea
