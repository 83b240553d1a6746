// The parts of a report that are drawn, as HTML with inline SVG.
#pragma once

#include <string>
#include <vector>

#include "fovea/report.hpp"
#include "graph/graph.hpp"
#include "runtime/profile.hpp"

namespace fovea {

/// In the look that the table asks for.
std::string table_html(const Report::Table& table);

/// The nodes from top to bottom, each with its time.
std::string graph_html(const Graph& graph, const std::vector<Profile::Total>& times);

}  // namespace fovea
