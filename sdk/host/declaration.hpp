// A node's declaration, owned by the host and independent of any loaded library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/abi.h"
#include "fovea/setting.hpp"

namespace fovea::host {

enum class Kind {
  transform = FOVEA_TRANSFORM,
  serial = FOVEA_SERIAL,
  estimator = FOVEA_ESTIMATOR,
  reducer = FOVEA_REDUCER,
  source = FOVEA_SOURCE,
  stream = FOVEA_STREAM,
};

enum class ParamKind {
  boolean = FOVEA_BOOLEAN,
  integer = FOVEA_INTEGER,
  real = FOVEA_REAL,
  text = FOVEA_TEXT,
};

const char* name_of(Kind kind);

struct PortInfo {
  std::string name;
  std::string type;
  std::string help;
  bool optional = false;
  bool list = false;
  bool fit_only = false;
  bool truth = false;

  bool operator==(const PortInfo&) const = default;
};

struct ParamInfo {
  std::string name;
  std::string help;
  ParamKind kind = ParamKind::real;
  bool list = false;
  Setting default_value;
  double min = 0;
  double max = 0;
  std::vector<std::string> choices;
  bool is_literal = false;       ///< FOVEA_PARAM_LITERAL
  bool is_runtime = false;       ///< FOVEA_PARAM_RUNTIME
  std::uint32_t size_flags = 0;  ///< FOVEA_PARAM_DECODED_SIDE and FOVEA_PARAM_IMAGE_*

  bool has_min() const;
  bool has_max() const;
  bool accepts(const Setting& setting) const;
  /// Such as "a whole number from 1 to 64".
  std::string expectation() const;
  /// The setting as a graph file would spell it.
  std::string spell(const Setting& setting) const;

  bool operator==(const ParamInfo&) const = default;
};

struct NodeInfo {
  std::string name;
  std::string help;
  Kind kind = Kind::transform;
  int batch = 1;
  std::vector<std::string> suffixes;
  std::vector<PortInfo> inputs;
  std::vector<PortInfo> outputs;
  std::vector<ParamInfo> params;

  std::vector<Setting> default_settings() const;

  bool operator==(const NodeInfo&) const = default;
};

/// Copies a plugin's declaration, and throws if it is incomplete or contradicts itself.
NodeInfo describe(const fovea_node& node);

/// The position of the port, parameter or node with this name.
template <class Named>
std::optional<std::size_t> index_of(const std::vector<Named>& all, std::string_view name) {
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].name == name) return i;
  }
  return std::nullopt;
}

}  // namespace fovea::host
