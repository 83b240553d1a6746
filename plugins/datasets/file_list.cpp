#include "datasets/file_list.hpp"

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "datasets/text_lines.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

/// Without the quotes that "Copy as path" and spreadsheets leave around it.
std::string_view unquoted(std::string_view line) {
  const bool quoted = line.size() > 1 && line.starts_with('"') && line.ends_with('"');
  return quoted ? line.substr(1, line.size() - 2) : line;
}

}  // namespace

fs::path locate(std::string_view written, const fs::path& folder) {
  std::string forward(written);
  std::replace(forward.begin(), forward.end(), '\\', '/');
  for (const fs::path& path :
       {folder / written, folder / forward, fs::path(written), fs::path(forward)}) {
    std::error_code absent;
    if (fs::exists(path, absent)) return path;
  }
  return folder / written;
}

Listing read_file_list(const fs::path& list) {
  ListingBuilder builder;
  for (const Line& line : read_lines(list)) {
    const fs::path image = locate(unquoted(line.text), list.parent_path());
    if (!line.text.starts_with('#') || fs::exists(image)) builder.add(image.native());
  }
  return std::move(builder).finish();
}

}  // namespace fovea
