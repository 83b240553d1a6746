#include "datasets/folders.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <map>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "datasets/file_kinds.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

bool is_clutter(const std::string& name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "__pycache__" || name == "@eaDir" ||
         name == "$RECYCLE.BIN" || name == "System Volume Information" || name == "lost+found";
}

/// Images in the order of a walk. A set may have millions, so their paths lie end to end.
class FoundImages {
 public:
  /// `top_folder` is empty directly in the root.
  void add(const std::string& path, const std::string& top_folder) {
    if (runs_.empty() || runs_.back().top_folder != top_folder) runs_.push_back({top_folder});
    ++runs_.back().count;
    paths_.insert(paths_.end(), path.c_str(), path.c_str() + path.size() + 1);
  }

  /// Calls `visit(path, top_folder)` for each.
  template <class Visit>
  void for_each(const Visit& visit) const {
    auto next = paths_.begin();
    for (const Run& run : runs_) {
      for (Index i = 0; i < run.count; ++i) {
        const auto end = std::find(next, paths_.end(), '\0');
        visit(std::string(next, end), run.top_folder);
        next = end + 1;
      }
    }
  }

 private:
  struct Run {
    std::string top_folder;
    Index count = 0;
  };

  std::deque<char> paths_;
  std::vector<Run> runs_;
};

class Walker {
 public:
  explicit Walker(const Context& context) : context_(context) {}

  void walk(const fs::path& folder, const std::string& top_folder) {
    context_.throw_if_cancelled();
    const fs::path real = fs::canonical(folder);
    // A link to a folder that is being walked, or to one above it, would list it again.
    const auto lies_within = [&](const fs::path& open) {
      return std::mismatch(real.begin(), real.end(), open.begin(), open.end()).first == real.end();
    };
    if (std::any_of(open_.begin(), open_.end(), lies_within)) return;
    open_.push_back(real);
    for (const auto& [name, is_folder] : entries_of(folder)) {
      const fs::path path = folder / name;
      if (is_folder)
        walk(path, top_folder.empty() ? name : top_folder);
      else if (is_image_file(path))
        images.add(path, top_folder);
      else
        (is_sidecar_file(path) ? sidecars : others).push_back(path);
    }
    open_.pop_back();
  }

  FoundImages images;
  std::vector<std::string> sidecars;
  std::vector<std::string> others;

 private:
  static std::map<std::string, bool> entries_of(const fs::path& folder) {
    std::map<std::string, bool> entries;
    std::error_code failure;
    for (const auto& entry : fs::directory_iterator(folder, failure)) {
      std::error_code broken_link;
      std::string name = entry.path().filename();
      if (!is_clutter(name)) entries.emplace(std::move(name), entry.is_directory(broken_link));
    }
    if (failure) throw_file_error("cannot list " + folder.string(), failure);
    return entries;
  }

  const Context& context_;
  std::vector<fs::path> open_;
};

}  // namespace

FolderFiles files_below(const fs::path& root, const Context& context) {
  Walker walker(context);
  walker.walk(root, "");
  FolderFiles files{{}, std::move(walker.sidecars)};
  walker.images.for_each([&](const std::string& path, const std::string& /*top_folder*/) {
    files.images.push_back(path);
  });
  return files;
}

DirectoryListing list_folder(const fs::path& root, FolderClasses classes, const Context& context) {
  Walker walker(context);
  walker.walk(root, "");
  if (!walker.others.empty()) {
    context.note(message("passed over files that are not images: ", walker.others.size(),
                         ", such as ", walker.others[0]));
  }
  Index total = 0;
  Index loose = 0;
  std::string first_loose;
  walker.images.for_each([&](const std::string& path, const std::string& top_folder) {
    ++total;
    if (top_folder.empty() && loose++ == 0) first_loose = path;
  });
  const bool with_classes = classes == FolderClasses::needed
                                ? loose < total
                                : classes == FolderClasses::if_all_have_one && loose == 0;
  ListingBuilder builder;
  walker.images.for_each([&](const std::string& path, const std::string& top_folder) {
    if (classes == FolderClasses::one_for_each_file)
      builder.add(path, std::array{fs::path(path).lexically_relative(root).string()});
    else if (!with_classes || !top_folder.empty())
      builder.add(path, {&top_folder, with_classes ? 1U : 0U});
  });
  return {std::move(builder).finish(), std::move(walker.sidecars), with_classes ? loose : 0,
          first_loose};
}

}  // namespace fovea
