#pragma once

#include <filesystem>
#include <string>

#include "fovea/context.hpp"
#include "fovea/listing.hpp"

namespace fovea {

struct CsvOptions {
  bool with_classes = false;  ///< then images are sorted by name, and otherwise in the file's order
  bool needs_classes = false;
  std::string group_column{};
  bool requires_groups = false;  ///< a `group_column` that is absent or empty is an error
};

bool is_csv_file(const std::filesystem::path& file);

/// A table of images and their labels; docs/commands.md has its forms.
Listing read_csv(const std::filesystem::path& file, const CsvOptions& options,
                 const Context& context);

}  // namespace fovea
