#include "support/names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/text.hpp"

namespace fovea {
namespace {

constexpr std::size_t longest_compared = 100;
constexpr std::size_t most_listed = 12;

/// Counts letters added, dropped or replaced, and neighbours swapped.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({replaced, cost[i - 1][j] + 1, cost[i][j - 1] + 1});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

std::string suggestion(std::string_view wrong, const std::vector<std::string>& valid) {
  if (valid.empty()) return "; there are none";
  const std::string typed = lower_case(std::string(wrong.substr(0, longest_compared)));
  const std::string* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(2, typed.size() / 2) + 1;
  for (const std::string& name : valid) {
    const std::string known = lower_case(name.substr(0, longest_compared));
    std::size_t distance = edit_distance(typed, known);
    if (typed.size() > 2 && known.find(typed) != std::string::npos) {
      distance = std::min<std::size_t>(distance, 2);
    }
    if (distance < least && distance < std::max(typed.size(), known.size())) {
      least = distance;
      nearest = &name;
    }
  }
  if (nearest) return fmt::format("; did you mean '{}'?", *nearest);
  const auto shown = static_cast<long>(std::min(valid.size(), most_listed));
  return fmt::format("; choose from {}{}", fmt::join(valid.begin(), valid.begin() + shown, ", "),
                     valid.size() > most_listed ? ", ..." : "");
}

std::string format_name_list(const std::set<std::string>& names) {
  constexpr int max_name_count = 10;
  std::string text;
  for (int count = 0; const std::string& name : names) {
    if (count == max_name_count) return text + ", ...";
    text += count++ == 0 ? name : ", " + name;
  }
  return text;
}

std::string counted(long count, std::string_view noun) {
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

}  // namespace fovea
