#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace fovea {

using Json = nlohmann::ordered_json;

/// A byte 0xNN that is not UTF-8, as in some file names, becomes the escape \udcNN (PEP 383), so
/// distinct names stay distinct.
std::string json_text(const Json& json, int indent = -1);

}  // namespace fovea
