#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace fovea {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Where a run's time went. Any thread may record; read it once the run is over.
class Profile {
 public:
  struct Total {
    std::string name;
    long items = 0;
    double seconds = 0;
  };
  struct Event {
    std::size_t total = 0;  ///< in `totals`
    std::string item;
    std::size_t thread = 0;
    double start = 0;
    double seconds = 0;
  };

  explicit Profile(bool keep_events) : keep_events_(keep_events) {}

  /// Work that began at `start` and ends now.
  void record(std::string_view name, std::string_view item, long items, Clock::time_point start);

  /// Keeps the events.
  void clear_totals() {
    for (Total& total : totals_) total = {total.name};
  }

  const std::vector<Total>& totals() const { return totals_; }
  const std::vector<Event>& events() const { return events_; }

 private:
  bool keep_events_;
  Clock::time_point origin_ = Clock::now();
  std::mutex mutex_;
  std::vector<Total> totals_;
  std::vector<Event> events_;
  std::map<std::thread::id, std::size_t> threads_;
};

}  // namespace fovea
