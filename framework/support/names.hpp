#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace fovea {

/// The end of a message about an unknown name: the nearest valid one, or else the first few.
std::string suggestion(std::string_view wrong, const std::vector<std::string>& valid);

template <class Range>
std::vector<std::string> names_of(const Range& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const auto& each : all) names.push_back(each.name);
  return names;
}

/// Separated by commas, and truncated after the first 10.
std::string format_name_list(const std::set<std::string>& names);

/// Such as "1 image" or "3 images".
std::string counted(long count, std::string_view noun);

}  // namespace fovea
