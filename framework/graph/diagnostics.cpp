#include "graph/diagnostics.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <tuple>
#include <utility>

namespace fovea {
namespace {
constexpr std::size_t most_errors = 50;
}

void Diagnostics::add(const Location& at, std::string text) {
  const auto same = [&](const Entry& entry) {
    return entry.text == text && entry.at.text() == at.text();
  };
  if (std::any_of(errors_.begin(), errors_.end(), same)) return;
  errors_.push_back({at, std::move(text)});
  if (errors_.size() == most_errors) raise();
}

void Diagnostics::raise() {
  std::stable_sort(errors_.begin(), errors_.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.at.file, a.at.line, a.at.column) <
           std::tie(b.at.file, b.at.line, b.at.column);
  });
  std::string text;
  for (const Entry& entry : errors_) {
    text += message(text.empty() ? "" : "\n", entry.at.text(), ": ", entry.text);
  }
  if (errors_.size() == most_errors) text += "\nthere may be more mistakes after these";
  throw UsageError(text);
}

}  // namespace fovea
