#pragma once

#include <filesystem>

#include "support/files.hpp"

namespace fovea {

fs::path library_file();

/// Both are found relative to the Fovea library, so an installation can be moved.
fs::path bundled_plugin_folder();
fs::path data_folder();

const char* version();

}  // namespace fovea
