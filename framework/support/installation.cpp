#include "support/installation.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace fovea {
namespace {

fs::path prefix() {
  return library_file().parent_path().parent_path();
}

}  // namespace

fs::path library_file() {
  static const char inside_the_library = 0;
  Dl_info library{};
  dladdr(&inside_the_library, &library);
  return fs::canonical(library.dli_fname);
}

fs::path bundled_plugin_folder() {
  return prefix() / FOVEA_PLUGIN_DIR;
}

fs::path data_folder() {
  return prefix() / FOVEA_DATA_DIR;
}

const char* version() {
  return FOVEA_VERSION;
}

}  // namespace fovea
