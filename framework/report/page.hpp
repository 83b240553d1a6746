#pragma once

#include <string>
#include <vector>

#include "report/illustrations.hpp"
#include "report/results.hpp"
#include "runtime/profile.hpp"

namespace fovea {

/// One HTML file that needs no other, no script and no network.
std::string report_page(const Graph& graph, const Results& results,
                        const std::vector<Profile::Total>& times,
                        const Illustrations& illustrations);

}  // namespace fovea
