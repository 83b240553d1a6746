#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fovea/context.hpp"
#include "fovea/listing.hpp"

namespace fovea {

struct FolderFiles {
  std::vector<std::string> images;
  std::vector<std::string> sidecars;
};

/// What `list_folder` would walk, sorted by name.
FolderFiles files_below(const std::filesystem::path& root, const Context& context);

enum class FolderClasses {
  none,
  needed,  ///< images outside the subfolders are left out
  if_all_have_one,
  one_for_each_file,  ///< named by its path within the folder
};

struct DirectoryListing {
  Listing listing;
  std::vector<std::string> sidecars;
  Index omitted_image_count = 0;  ///< images directly in the root, which have no class
  std::string first_omitted_image;
};

/// Every image in a folder and below it, sorted by name. Each subfolder of `root` can be a class.
/// Hidden files, clutter and links that loop are passed over.
DirectoryListing list_folder(const std::filesystem::path& root, FolderClasses classes,
                             const Context& context);

}  // namespace fovea
