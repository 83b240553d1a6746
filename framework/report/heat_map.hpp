#pragma once

#include <string>

#include "jobs/occlusion.hpp"

namespace fovea {

/// A PNG file of the image in grey: red where covering it lowers the score, blue where that raises
/// it.
std::string heat_map_png(const Occlusion& occlusion);

/// One line: the path, the class, its score, the greatest drop and where that is; as JSON also all
/// drops.
std::string occlusion_line(const Ticket& ticket, const Occlusion& occlusion, bool json);

}  // namespace fovea
