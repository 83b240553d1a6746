// The IDX format of MNIST and its kin, plain or gzipped.
#pragma once

#include <filesystem>

#include "fovea/listing.hpp"

namespace fovea {

bool is_idx_file(const std::filesystem::path& file);

/// The listing carries the tensor "pixels", u8 of items x height x width. Labels come from the file
/// whose name has "labels" for "images" and "idx1" for "idx3".
Listing read_idx(const std::filesystem::path& images, bool with_labels);

}  // namespace fovea
