#include "datasets/yolo_config.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

#include "datasets/file_kinds.hpp"
#include "datasets/text_lines.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

template <class Read>
auto read_yaml(const fs::path& file, const Read& read) {
  try {
    const YAML::Node root = YAML::Load(read_named(file));
    if (!root.IsMap())
      throw Error(file.string(), " is not a YOLO data file, with 'train', 'val' and 'names'");
    return read(root);
  } catch (const YAML::Exception& error) {
    throw Error(file.string(), ":", error.mark.line + 1,
                ": this is not valid YAML for YOLO: ", error.msg);
  }
}

/// Exports disagree on where a path starts: at `path`, at the file, or one folder down from it.
fs::path locate(const fs::path& yaml, const std::string& root, std::string entry) {
  std::replace(entry.begin(), entry.end(), '\\', '/');
  const fs::path folder = yaml.parent_path();
  for (const fs::path& path : {folder / root / entry, folder / entry,
                               folder / entry.substr(entry.starts_with("../") ? 3 : 0)}) {
    if (fs::exists(path)) return path;
  }
  throw Error(yaml.string(), " names ", (folder / root / entry).string(), ", which does not exist");
}

/// The first of `names` in `directory` or one of the two above it; empty if there is none.
fs::path find_config_file(const fs::path& directory, std::initializer_list<const char*> names) {
  for (const fs::path& candidate : {directory, directory / "..", directory / "../.."}) {
    for (const char* name : names) {
      if (fs::is_regular_file(candidate / name)) return candidate / name;
    }
  }
  return {};
}

}  // namespace

ClassNames read_class_names(const fs::path& file) {
  ClassNames names;
  if (const std::string suffix = lower_case(file.extension());
      suffix != ".yaml" && suffix != ".yml") {
    const std::vector<Line> lines = read_lines(file);
    for (const Line& line : lines) names.emplace(static_cast<int>(names.size()), line.text);
    return names;
  }
  return read_yaml(file, [&](const YAML::Node& root) {
    for (const auto& entry : root["names"]) {
      if (root["names"].IsMap())
        names.emplace(entry.first.as<int>(), entry.second.as<std::string>());
      else
        names.emplace(static_cast<int>(names.size()), entry.as<std::string>());
    }
    return names;
  });
}

ClassNames find_class_names(const fs::path& folder) {
  const fs::path file = find_config_file(folder, {"classes.txt", "obj.names", "classes.names",
                                                  "_darknet.labels", "data.yaml", "dataset.yaml"});
  return file.empty() ? ClassNames() : read_class_names(file);
}

std::size_t read_keypoint_value_count(const fs::path& yaml) {
  return read_yaml(yaml, [&](const YAML::Node& root) -> std::size_t {
    const YAML::Node node = root["kpt_shape"];
    if (!node || node.IsNull()) return 0;
    const auto shape = node.as<std::vector<int>>();
    if (shape.size() != 2 || shape[0] < 1 || shape[1] < 2 || shape[1] > 3) {
      throw Error(yaml.string(), ":", node.Mark().line + 1,
                  ": expected 'kpt_shape: [keypoint count, 2 or 3]'");
    }
    return static_cast<std::size_t>(shape[0]) * shape[1];
  });
}

std::size_t find_keypoint_value_count(const fs::path& directory) {
  const fs::path file = find_config_file(directory, {"data.yaml", "dataset.yaml"});
  return file.empty() ? 0 : read_keypoint_value_count(file);
}

std::vector<fs::path> yolo_split(const fs::path& yaml, Purpose purpose) {
  return read_yaml(yaml, [&](const YAML::Node& root) {
    const auto has = [&](const char* key) { return root[key] && !root[key].IsNull(); };
    const char* key = has("val") || !has("test") ? "val" : "test";
    if (purpose == Purpose::train) key = "train";
    if (!has(key)) throw Error(yaml.string(), " has no '", key, "'");
    const std::string base = has("path") ? root["path"].as<std::string>() : "";
    std::vector<fs::path> paths;
    for (const std::string& entry : root[key].IsSequence()
                                        ? root[key].as<std::vector<std::string>>()
                                        : std::vector{root[key].as<std::string>()}) {
      paths.push_back(locate(yaml, base, entry));
    }
    return paths;
  });
}

}  // namespace fovea
