#pragma once

#include <memory>

#include "cluster/cluster.hpp"

namespace fovea {

/// Works for rank 0 until it is dismissed. `local` has this process's threads, cache and budget.
void serve(Transport& transport, const std::shared_ptr<const Registry>& registry, Session& local);

}  // namespace fovea
