// The environment variables of huggingface_hub.
#pragma once

#include <filesystem>
#include <string>

#include "networks/http.hpp"

namespace fovea {

/// HF_ENDPOINT with the user's token. Throws, without quoting it, if HF_ENDPOINT is not a URL.
HttpServer read_hub_endpoint();

bool is_hub_offline();

/// Where Fovea stores downloads.
std::filesystem::path get_download_directory();

/// Where huggingface_hub stores downloads. Fovea only reads it.
std::filesystem::path get_huggingface_cache_directory();

}  // namespace fovea
