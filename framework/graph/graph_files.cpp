#include "graph/graph_files.hpp"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "support/installation.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

constexpr std::uintmax_t most_bytes = 1 << 20;

fs::path shipped_folder() {
  return data_folder() / "graphs";
}

}  // namespace

bool names_a_graph(std::string_view use) {
  return use.find('/') != std::string_view::npos || use.ends_with(".yaml") || use.ends_with(".yml");
}

std::vector<std::string> shipped_graphs() {
  std::vector<std::string> names;
  const fs::path folder = shipped_folder();
  std::error_code none_installed;
  for (const auto& entry : fs::recursive_directory_iterator(folder, none_installed)) {
    if (entry.path().extension() != ".yaml") continue;
    names.push_back(entry.path().lexically_relative(folder).replace_extension());
  }
  std::sort(names.begin(), names.end());
  return names;
}

fs::path find_graph(const std::string& name, const fs::path& folder) {
  std::error_code absent;
  for (const fs::path& base : {folder, shipped_folder()}) {
    for (const char* suffix : {"", ".yaml"}) {
      if (fs::is_regular_file(base / (name + suffix), absent)) return base / (name + suffix);
    }
  }
  throw UsageError("there is no graph file ", (folder / name).string(),
                   " and no shipped graph of that name", suggestion(name, shipped_graphs()));
}

fs::path folder_of(const Location& at) {
  return at.line == 0 ? fs::path() : fs::path(at.file).parent_path();
}

Document read_graph_file(const fs::path& file, Diagnostics& diagnostics) {
  if (fs::file_size(file) > most_bytes) {
    diagnostics.fatal({file}, "this is larger than the 1 MB that a graph file may have");
  }
  return read_document(*parse_yaml(read_file(file), file, diagnostics), diagnostics, false);
}

}  // namespace fovea
