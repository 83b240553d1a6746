// The JSON file beside a plugin that repeats its declarations.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "host/declaration.hpp"
#include "support/files.hpp"

namespace fovea {

nlohmann::ordered_json json_of(const host::NodeInfo& node);

/// Loads the plugin and writes its manifest.
void write_manifest(const fs::path& plugin);

/// The plugin's nodes, from its manifest. A plugin without one is loaded and asked.
std::vector<host::NodeInfo> read_declarations(const fs::path& plugin);

}  // namespace fovea
