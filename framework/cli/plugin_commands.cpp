#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <filesystem>
#include <string>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "registry/manifest.hpp"
#include "support/installation.hpp"
#include "support/usage_error.hpp"

namespace fovea::cli {
namespace {

/// It has to serve as a CMake target, a file name and the family in a node's name.
void check_plugin_name(const std::string& name) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::all_of(name.begin(), name.end(), allowed)) {
    throw UsageError(
        "'", name,
        "' cannot name a plugin: start with a letter, and use only letters, digits, _ and -");
  }
  for (const char* reserved : {"all", "clean", "help", "install", "package", "test"}) {
    if (name == reserved) throw UsageError("'", name, "' cannot name a plugin: CMake reserves it");
  }
}

}  // namespace

void new_plugin_command(const Arguments& arguments) {
  fs::path folder = fs::path(arguments.subject).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  const std::string name = folder.filename();
  check_plugin_name(name);
  if (fs::exists(folder) && !fs::is_empty(folder))
    throw UsageError(folder.string(), " exists and is not empty");

  const fs::path data = data_folder();
  for (const std::string& part : {std::string("common"), arguments.kind}) {
    const fs::path source = data / "template" / part;
    for (const auto& entry : fs::recursive_directory_iterator(source)) {
      if (entry.is_directory()) continue;
      std::string text = read_file(entry.path());
      boost::replace_all(text, "@FOVEA_PREFIX@", data.parent_path().parent_path().string());
      boost::replace_all(text, "my_plugin", name);
      write_file(folder / entry.path().lexically_relative(source), text);
    }
  }
  print(
      fmt::format("Wrote {0}. Build it, test it and try its graph:\n\n"
                  "  cd {0}\n"
                  "  cmake -B build && cmake --build build -j && ctest --test-dir build\n"
                  "  fovea run graph.yaml --plugin-path build --train DATA --test-fraction 0.3\n",
                  folder.string()));
}

void manifest_command(const Arguments& arguments) {
  write_manifest(arguments.subject);
}

}  // namespace fovea::cli
