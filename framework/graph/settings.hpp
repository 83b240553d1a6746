#pragma once

#include <vector>

#include "graph/yaml.hpp"
#include "host/declaration.hpp"

namespace fovea {

/// One setting for each parameter of the node: what `with` gives, or else the default.
std::vector<Setting> read_settings(const host::NodeInfo& node, const std::vector<Yaml::Entry>& with,
                                   Diagnostics& diagnostics);

}  // namespace fovea
