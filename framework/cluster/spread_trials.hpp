#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "cluster/cluster.hpp"
#include "tune/search.hpp"

namespace fovea {

/// Runs each candidate's folds on whichever rank comes free. `sink` gets the outcomes in order.
void spread_trials(std::span<const Candidate> candidates,
                   const std::vector<std::vector<Fold>>& folds, Session& session,
                   const TrialOptions& options,
                   const std::function<void(std::size_t, Outcome)>& sink);

/// A worker's side of that.
Handler trials_handler(const Message& setup, const std::shared_ptr<const Registry>& registry,
                       Session& session);

}  // namespace fovea
