#pragma once

#include <string>
#include <utility>
#include <vector>

#include "jobs/evaluate.hpp"

namespace fovea {

/// The metric on 400 redraws, with replacement, of the groups of evaluated items. With one seed the
/// draws are the same for any graph, so the results pair up. The evaluation must have kept its
/// rows.
std::vector<double> bootstrap(const Graph& graph, const Evaluation& evaluation,
                              const std::vector<std::vector<Index>>& groups,
                              const std::string& metric, Session& session);

/// The middle 95% of the values that are defined.
std::pair<double, double> interval_of(std::vector<double> values);

}  // namespace fovea
