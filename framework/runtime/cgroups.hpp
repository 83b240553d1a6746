// The limits that control groups (versions 1 and 2) impose on this process.
#pragma once

#include <cstdint>
#include <filesystem>

namespace fovea {

/// In bytes, or INT64_MAX without a limit.
std::int64_t read_cgroup_memory_limit(const std::filesystem::path& root = "/");

/// In CPUs, or infinity without a quota.
double read_cgroup_cpu_quota(const std::filesystem::path& root = "/");

}  // namespace fovea
