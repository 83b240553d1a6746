#include "report/timing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "report/text.hpp"
#include "support/json.hpp"

namespace fovea {

std::string profile_text(const Profile& profile) {
  std::vector<Profile::Total> totals = profile.totals();
  std::stable_sort(totals.begin(), totals.end(),
                   [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
  double sum = 0;
  for (const Profile::Total& total : totals) sum += total.seconds;
  std::string text = fmt::format("{:<24} {:>9} {:>6} {:>9} {:>10}\n", "node", "seconds", "share",
                                 "items", "ms/item");
  for (const auto& [name, items, seconds] : totals) {
    text += fmt::format("{:<24} {:>9.3f} {:>5.1f}%", printable(name), seconds, 100 * seconds / sum);
    text += items > 0 ? fmt::format(" {:>9} {:>10.3f}\n", items,
                                    1000 * seconds / static_cast<double>(items))
                      : "\n";
  }
  return text + "Seconds are summed over threads, except in the rows marked (fit).\n";
}

std::string trace_json(const Profile& profile) {
  // Whole nanoseconds, so that rounding cannot make neighbours overlap.
  const auto microseconds = [](double seconds) { return std::floor(seconds * 1e9) / 1e3; };
  std::string text = "{\"traceEvents\":[";
  const char* separator = "\n";
  for (const Profile::Event& event : profile.events()) {
    text += std::exchange(separator, ",\n");
    text += json_text({{"name", profile.totals()[event.total].name},
                       {"ph", "X"},
                       {"pid", 1},
                       {"tid", event.thread + 1},
                       {"ts", microseconds(event.start)},
                       {"dur", microseconds(event.seconds)},
                       {"args", {{"item", event.item}}}});
  }
  return text + "\n]}\n";
}

}  // namespace fovea
