// The operators that an untrusted model may use.
#pragma once

#include <string_view>

namespace fovea {

/// The last opset of the standard domain that the lists have been reviewed for.
inline constexpr int max_opset_version = 29;
/// From this opset to `max_opset_version`, operators only gain types, attributes and ranks. So a
/// model that is lowered to it computes the same, or is rejected by the runtime.
inline constexpr int fallback_opset_version = 25;

/// Whether `name` is one of the space-separated `names`.
bool is_name_listed(std::string_view names, std::string_view name);

bool is_standard_domain(std::string_view domain);

/// Whether any of the runtime's operators in `domain` is allowed.
bool is_builtin_domain(std::string_view domain);

/// Whether the operator is known to depend on its inputs and attributes alone.
bool is_operator_allowed(std::string_view domain, std::string_view name);

}  // namespace fovea
