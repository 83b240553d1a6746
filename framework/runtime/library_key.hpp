#pragma once

#include <filesystem>

#include "store/key.hpp"

namespace fovea {

/// Covers the content of a shared library, the modules that it may load from the directory with
/// its stem as name (datasets/ for datasets.so), and the builds of all libraries that these link
/// to, transitively. It loads nothing, and is computed once per process.
Key get_library_key(const fs::path& file);

}  // namespace fovea
