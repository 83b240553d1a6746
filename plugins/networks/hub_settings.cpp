#include "networks/hub_settings.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "fovea/error.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

std::string get_variable(const char* name, const std::string& default_value = "") {
  const char* value = std::getenv(name);
  return value && *value != '\0' ? value : default_value;
}

bool is_variable_true(const char* name) {
  const std::string value = lower_case(get_variable(name));
  return value == "1" || value == "true" || value == "yes" || value == "on";
}

/// Expands a leading "~/".
fs::path get_path_variable(const char* name, const fs::path& default_path) {
  const std::string path = get_variable(name, default_path);
  return path.starts_with("~/") ? get_variable("HOME", ".") + path.substr(1) : path;
}

fs::path get_cache_home() {
  return get_path_variable("XDG_CACHE_HOME", "~/.cache");
}

fs::path get_huggingface_home() {
  return get_path_variable("HF_HOME", get_cache_home() / "huggingface");
}

std::string read_token() {
  std::string token;
  if (is_variable_true("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return token;
  std::istringstream(get_variable("HF_TOKEN", get_variable("HUGGING_FACE_HUB_TOKEN"))) >> token;
  if (token.empty())
    std::ifstream(get_path_variable("HF_TOKEN_PATH", get_huggingface_home() / "token")) >> token;
  return token;
}

}  // namespace

HttpServer read_hub_endpoint() {
  auto server = parse_server_url(get_variable("HF_ENDPOINT", "https://huggingface.co"));
  if (!server) {
    throw Error(
        "HF_ENDPOINT is not a URL of the form http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH]. "
        "Percent-encode special characters in PASSWORD");
  }
  server->bearer_token = read_token();
  server->certificate_file = get_variable("SSL_CERT_FILE");
  const double timeout = number_in(get_variable("HF_HUB_DOWNLOAD_TIMEOUT")).value_or(0);
  if (timeout >= 1 && timeout <= 86'400) server->timeout_seconds = static_cast<long>(timeout);
  return *server;
}

bool is_hub_offline() {
  return is_variable_true("HF_HUB_OFFLINE");
}

fs::path get_download_directory() {
  return get_cache_home() / "fovea/weights";
}

fs::path get_huggingface_cache_directory() {
  return get_path_variable("HF_HUB_CACHE", get_huggingface_home() / "hub");
}

}  // namespace fovea
