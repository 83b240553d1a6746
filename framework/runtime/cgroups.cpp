#include "runtime/cgroups.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace fovea {
namespace {

namespace fs = std::filesystem;

/// The process's groups for `controller`, with their ancestors, whose limits also apply.
std::vector<fs::path> list_cgroup_directories(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> directories;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(std::getline(std::getline(groups, id, ':'), controllers, ':'), group);) {
    // Version 2 has one hierarchy, whose list of controllers is empty.
    if (!controllers.empty() && !("," + controllers + ",").contains("," + controller + ","))
      continue;
    fs::path directory = root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller);
    for (const fs::path& part : "." / fs::path(group).relative_path())
      directories.push_back(directory /= part);
  }
  return directories;
}

}  // namespace

std::int64_t read_cgroup_memory_limit(const fs::path& root) {
  std::int64_t min_limit = INT64_MAX;
  for (const fs::path& directory : list_cgroup_directories(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (std::int64_t limit = 0; std::ifstream(directory / file) >> limit)
        min_limit = std::min(min_limit, limit);
    }
  }
  return min_limit;
}

double read_cgroup_cpu_quota(const fs::path& root) {
  double min_cpu_count = HUGE_VAL;
  for (const fs::path& directory : list_cgroup_directories(root, "cpu")) {
    // An unlimited quota is "max" in version 2 and -1 in version 1.
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(directory / "cpu.max") >> quota >> period)) {
      std::ifstream(directory / "cpu.cfs_quota_us") >> quota;
      std::ifstream(directory / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) min_cpu_count = std::min(min_cpu_count, quota / period);
  }
  return min_cpu_count;
}

}  // namespace fovea
