#include "runtime/profile.hpp"

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "host/declaration.hpp"

namespace fovea {

void Profile::record(std::string_view name, std::string_view item, long items,
                     Clock::time_point start) {
  const double seconds = seconds_since(start);
  const std::scoped_lock lock(mutex_);
  const std::size_t index = host::index_of(totals_, name).value_or(totals_.size());
  if (index == totals_.size()) totals_.push_back({std::string(name)});
  totals_[index].items += items;
  totals_[index].seconds += seconds;
  if (!keep_events_) return;
  const std::size_t thread =
      threads_.try_emplace(std::this_thread::get_id(), threads_.size()).first->second;
  events_.push_back({index, std::string(item), thread,
                     std::chrono::duration<double>(start - origin_).count(), seconds});
}

}  // namespace fovea
