// A plugin keeps libraries that are slow to load in a module, which it loads on first use.
#pragma once

namespace fovea {

/// The address of `symbol` in the module at `relative_path` from the calling plugin's directory.
/// Throws FatalError, naming `description`, if either is missing.
void* load_module_symbol(const char* relative_path, const char* symbol, const char* description);

}  // namespace fovea
