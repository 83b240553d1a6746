#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/diagnostics.hpp"

namespace fovea {

inline constexpr std::size_t most_nesting = 32;

struct Yaml;
using YamlPtr = std::shared_ptr<const Yaml>;

/// A YAML value that knows where it was written. Aliases and `<<` are already resolved.
struct Yaml {
  enum class Kind { nothing, scalar, list, map };
  struct Entry {
    std::string name;
    Location at;
    YamlPtr value;
  };

  Kind kind = Kind::nothing;
  Location at;
  std::string text{};
  std::vector<YamlPtr> items{};
  std::vector<Entry> entries{};

  static YamlPtr scalar(const Location& at, std::string text) {
    return std::make_shared<Yaml>(Yaml{Kind::scalar, at, std::move(text)});
  }

  /// A list's items, or else this value alone.
  static std::vector<YamlPtr> one_or_many(const YamlPtr& value) {
    return value->kind == Kind::list ? value->items : std::vector{value};
  }

  /// For messages: "'3'", "a list".
  std::string described() const;
};

/// Reports repeated keys, and gives up on bad syntax, deep nesting or aliases that multiply.
/// Without `numbered`, locations have no line.
YamlPtr parse_yaml(const std::string& text, const std::string& file, Diagnostics& diagnostics,
                   bool numbered = true);

}  // namespace fovea
