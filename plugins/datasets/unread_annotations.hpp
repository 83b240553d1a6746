// Finds annotation files that describe the images of a directory, among stray files that do not.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "datasets/folders.hpp"

namespace fovea {

struct AnnotationFile {
  std::filesystem::path path;
  bool has_geometry = false;     ///< it has coordinates, as boxes or polygons do
  bool has_labels = false;       ///< its name or first line says that it holds labels
  bool names_directory = false;  ///< one of its values is the name of a class directory
};

/// The CSV, JSON and XML files that name listed images. Only the start of the 16 files nearest to
/// the root is read.
std::vector<AnnotationFile> find_annotation_files(const DirectoryListing& directory);

/// Whether the labels in the CSV file `table` cut across the classes of `listing`: neither grouping
/// is a subdivision of the other.
bool has_conflicting_labels(const std::filesystem::path& table, const Listing& listing);

}  // namespace fovea
