#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "common/files.hpp"
#include "fovea/frame.hpp"

namespace fovea {

/// Whether the file is meant as an image, by its suffix or else its first bytes. It may still be
/// unreadable, and is then counted as skipped where a guess would have dropped it unseen.
bool is_image_file(const std::filesystem::path& file);

/// Notes, licences and metadata that usually lie beside images.
bool is_sidecar_file(const std::filesystem::path& file);

/// The width and height in the header of a JPEG or PNG file, before any EXIF orientation. Nothing
/// for other formats, or if the first 64 kB do not hold the size.
std::optional<Point> read_stored_image_size(const std::filesystem::path& file);

bool is_jpeg(std::string_view bytes);
bool is_tiff(std::string_view bytes);

}  // namespace fovea
