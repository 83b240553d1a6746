#include "host/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "fovea/error.hpp"

namespace fovea::host {
namespace {

const char* get_load_hint(std::string_view cause) {
  if (cause.find("undefined symbol") != std::string_view::npos) {
    return ". Link the plugin with the library that defines this symbol";
  }
  if (cause.find("cannot open shared object") != std::string_view::npos) {
    return ". Install that library, or add its directory to LD_LIBRARY_PATH";
  }
  return "";
}

/// Copies a struct of an earlier or later layout. `min_size` is its size in ABI 1.
template <class Struct>
Struct copy_versioned_struct(const Struct* source, std::size_t min_size, const std::string& file) {
  if (source->struct_size < min_size) {
    throw Error("the plugin ", file, " has a struct_size of ", source->struct_size,
                "; expected at least ", min_size);
  }
  Struct copy{};
  std::memcpy(&copy, source, std::min(source->struct_size, sizeof copy));
  return copy;
}

LoadedPlugin copy_declarations(const fovea_plugin* declared, const std::string& file) {
  require_abi(file, declared->abi_version);
  const fovea_plugin plugin =
      copy_versioned_struct(declared, offsetof(fovea_plugin, min_host_revision), file);
  if (plugin.min_host_revision > FOVEA_HOST_REVISION) {
    throw Error("the plugin ", file, " requires host revision ", plugin.min_host_revision,
                ", and this Fovea has revision ", FOVEA_HOST_REVISION, ". Upgrade Fovea");
  }
  LoadedPlugin loaded{plugin.abi_version, {}};
  for (const fovea_node* node : std::span(plugin.nodes, plugin.node_count))
    loaded.nodes.push_back(copy_versioned_struct(node, offsetof(fovea_node, param_flags), file));
  return loaded;
}

}  // namespace

void require_abi(const std::string& file, unsigned version) {
  if (version >= 1 && version <= FOVEA_ABI_VERSION) return;
  throw Error("the plugin ", file, " was built for ABI version ", version, "; expected 1 to ",
              FOVEA_ABI_VERSION, ". Rebuild it with this Fovea");
}

const LoadedPlugin& load_plugin(const std::string& file) {
  if (!std::filesystem::exists(file)) throw Error("there is no plugin file ", file);
  void* handle =
      dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!handle) {
    const std::string cause = dlerror();
    throw Error("cannot load the plugin ", file, ": ", cause, get_load_hint(cause));
  }
  auto* entry =
      reinterpret_cast<decltype(&fovea_plugin_entry)>(dlsym(handle, "fovea_plugin_entry"));
  if (!entry) throw Error(file, " is not a Fovea plugin: it does not export fovea_plugin_entry");
  const fovea_plugin* plugin = entry();
  if (!plugin) throw Error("the plugin ", file, " returned no descriptor");

  // Never destroyed: a model with static storage duration may outlive this function's statics.
  static auto& plugins = *new std::map<const fovea_plugin*, LoadedPlugin>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!plugins.contains(plugin)) plugins.emplace(plugin, copy_declarations(plugin, file));
  return plugins.at(plugin);
}

}  // namespace fovea::host
