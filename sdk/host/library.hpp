#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fovea/abi.h"

namespace fovea::host {

struct LoadedPlugin {
  std::uint32_t abi_version = 0;
  /// In the host's layout: fields that the plugin's ABI version lacks are 0.
  std::vector<fovea_node> nodes;
};

/// Loads a plugin for the life of the process, or throws with the cause and a hint.
const LoadedPlugin& load_plugin(const std::string& file);

/// Throws unless this host can load a plugin of ABI `version`.
void require_abi(const std::string& file, unsigned version);

}  // namespace fovea::host
