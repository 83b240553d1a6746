#pragma once

#include <string>

#include "runtime/profile.hpp"

namespace fovea {

/// A table of time per node, slowest first.
std::string profile_text(const Profile& profile);

/// Every call as an event in the Trace Event format, which Perfetto opens.
std::string trace_json(const Profile& profile);

}  // namespace fovea
