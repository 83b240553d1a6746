#pragma once

#include <functional>
#include <memory>

#include "cluster/cluster.hpp"
#include "runtime/flow.hpp"

namespace fovea {

inline constexpr const char* pass_setup_type = "pass";

/// As `run_flow`, with runs of items handed to the ranks of the session's cluster as they come
/// free. The feed knows its total.
void run_spread(const Program& program, const Feed& feed,
                const std::function<void(const Packet&)>& sink);

/// A worker's side of that.
Handler pass_handler(const Message& setup, const std::shared_ptr<const Registry>& registry,
                     Session& session);

}  // namespace fovea
