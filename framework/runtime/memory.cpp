#include "runtime/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <utility>

#include "fovea/text.hpp"
#include "runtime/cgroups.hpp"
#include "support/names.hpp"
#include "support/usage_error.hpp"

namespace fovea {
namespace {

/// Smaller reservations are not worth a lock.
constexpr Index least_counted = 1 << 20;

/// What RLIMIT_AS and RLIMIT_DATA leave beyond the mappings that this process already has.
Index get_remaining_address_space() {
  std::array<Index, 6> page_counts{};  // the first is the total, the last data and stack
  std::ifstream statm("/proc/self/statm");
  for (Index& count : page_counts) statm >> count;
  Index remaining = INT64_MAX;
  for (const auto& [resource, page_count] :
       {std::pair(RLIMIT_AS, page_counts.front()), std::pair(RLIMIT_DATA, page_counts.back())}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || !std::in_range<Index>(limit.rlim_cur)) continue;
    remaining = std::min(remaining,
                         static_cast<Index>(limit.rlim_cur) - page_count * sysconf(_SC_PAGESIZE));
  }
  return remaining;
}

}  // namespace

Index bytes_in(const std::string& size) {
  double number = 0;
  std::string unit =
      lower_case(std::from_chars(size.data(), size.data() + size.size(), number).ptr);
  std::erase(unit, ' ');
  const std::size_t power =
      unit.empty() ? std::string::npos : std::string_view("kmgt").find(unit[0]);
  const bool is_unit = power != std::string::npos &&
                       (unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
  const double bytes = is_unit ? std::ldexp(number, 10 * static_cast<int>(power + 1)) : 0;
  if (!(bytes >= 1 && bytes < 1e18))
    throw UsageError("a size of memory is a number with a unit, such as 512M or 4G, not '", size,
                     "'");
  return static_cast<Index>(bytes);
}

Index usable_memory(const fs::path& root) {
  return std::min<Index>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                         read_cgroup_memory_limit(root));
}

Index get_default_memory_budget(int process_count) {
  const Index bytes = std::min(usable_memory() / process_count, get_remaining_address_space());
  return std::max<Index>(bytes / 2, 1);
}

MemoryBudget::MemoryBudget(Index bytes)
    : bytes_(bytes == 0 ? get_default_memory_budget() : bytes) {}

void MemoryBudget::reserve(Index bytes) {
  if (bytes < least_counted) return;
  std::unique_lock lock(mutex_);
  released_.wait(lock, [&] { return reserved_ == 0 || bytes <= bytes_ / 4 - reserved_; });
  reserved_ += bytes;
}

void MemoryBudget::release(Index bytes) {
  if (bytes < least_counted) return;
  const std::scoped_lock lock(mutex_);
  reserved_ -= bytes;
  released_.notify_all();
}

}  // namespace fovea
