// Detects segmentation masks among listed images. A mask has the name of another image and the
// pixels of a label map; the name alone could be that of a class, as in "mask" and "no_mask".
#pragma once

#include <filesystem>

#include "fovea/context.hpp"
#include "fovea/listing.hpp"

namespace fovea {

/// Throws if the images that a directory or file name below `root` calls masks are masks.
void reject_named_masks(const std::filesystem::path& root, const Listing& listing,
                        const Context& context);

/// Throws if one of exactly two classes holds the masks of the other, whatever their names.
void reject_mask_class(const std::filesystem::path& root, const Listing& listing,
                       const Context& context);

}  // namespace fovea
