#pragma once

#include <filesystem>
#include <string_view>

#include "fovea/listing.hpp"

namespace fovea {

/// A path from a list. A relative one starts at `folder` or, if nothing is there, at the current
/// one.
std::filesystem::path locate(std::string_view written, const std::filesystem::path& folder);

/// A UTF-8 text file with one image a line.
Listing read_file_list(const std::filesystem::path& list);

}  // namespace fovea
