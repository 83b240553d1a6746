// Data that the calling program holds, in place of a path.
#pragma once

#include <string>
#include <vector>

#include "fovea/prediction.hpp"
#include "jobs/dataset.hpp"

namespace fovea {

struct MemoryItem {
  Tensor pixels;     ///< as in Image; absent for a file
  std::string name;  ///< of a file, its path
  std::vector<std::string> labels{};
  std::vector<Detection> boxes{};  ///< only with pixels; they give the labels
};

/// Pixels are shared, not copied. `files` is the graph's source, which reads the other items.
Dataset in_memory(const Graph& graph, const host::Instance& files, std::vector<MemoryItem> items,
                  Session& session);

}  // namespace fovea
