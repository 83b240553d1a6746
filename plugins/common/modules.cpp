#include "common/modules.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "fovea/error.hpp"

namespace fovea {

void* load_module_symbol(const char* relative_path, const char* symbol, const char* description) {
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&load_module_symbol), &plugin);
  const auto path = std::filesystem::path(plugin.dli_fname).parent_path() / relative_path;
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  void* address = handle ? dlsym(handle, symbol) : nullptr;
  if (!address) throw FatalError("cannot load ", description, ": ", dlerror());
  return address;
}

}  // namespace fovea
