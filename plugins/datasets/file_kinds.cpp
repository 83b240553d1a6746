#include "datasets/file_kinds.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>

#include "fovea/text.hpp"

namespace fovea {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

bool is_jpeg(std::string_view bytes) {
  return bytes.starts_with("\xff\xd8\xff");
}

bool is_tiff(std::string_view bytes) {
  return bytes.starts_with("II*\0"sv) || bytes.starts_with("MM\0*"sv) ||
         bytes.starts_with("II+\0"sv) || bytes.starts_with("MM\0+"sv);
}

bool is_sidecar_file(const fs::path& file) {
  static const std::set<std::string> suffixes{".txt", ".md",  ".json", ".jsonl", ".xml",
                                              ".csv", ".tsv", ".yaml", ".yml",   ".db",
                                              ".ini", ".xmp", ".aae"};
  const std::string name = lower_case(file.filename());
  return suffixes.contains(lower_case(file.extension())) || name == "license" || name == "readme";
}

bool is_image_file(const fs::path& file) {
  static const std::set<std::string> suffixes{
      ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp",  ".tif",  ".tiff", ".webp", ".pbm",
      ".pgm", ".ppm",  ".pnm", ".jp2",  ".gif", ".heic", ".heif", ".avif", ".jxl"};
  if (suffixes.contains(lower_case(file.extension()))) return true;
  std::error_code absent;
  if (is_sidecar_file(file) || !fs::is_regular_file(file, absent)) return false;
  const std::string start = read_file_prefix(file, 12);
  return is_jpeg(start) || is_tiff(start) || start.starts_with("\x89PNG") ||
         (start.starts_with("RIFF") && start.ends_with("WEBP"));
}

std::optional<Point> read_stored_image_size(const fs::path& file) {
  const std::string bytes = read_file_prefix(file, 1 << 16);
  const auto read_u16 = [&](std::size_t offset) {
    return static_cast<unsigned char>(bytes[offset]) * 256U +
           static_cast<unsigned char>(bytes[offset + 1]);
  };
  if (bytes.starts_with("\x89PNG") && bytes.size() >= 24)
    return Point{read_u16(16) * 65536.0 + read_u16(18), read_u16(20) * 65536.0 + read_u16(22)};
  if (!is_jpeg(bytes)) return std::nullopt;
  // Each segment has a marker and a length. The markers FFC0 to FFC2 start the frame header.
  for (std::size_t offset = 2; offset + 9 <= bytes.size(); offset += 2 + read_u16(offset + 2)) {
    if (read_u16(offset) >= 0xffc0 && read_u16(offset) <= 0xffc2)
      return Point{static_cast<double>(read_u16(offset + 7)),
                   static_cast<double>(read_u16(offset + 5))};
  }
  return std::nullopt;
}

}  // namespace fovea
