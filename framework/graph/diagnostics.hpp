#pragma once

#include <string>
#include <vector>

#include "support/usage_error.hpp"

namespace fovea {

/// A place in a graph file. With line 0, `file` says where else the text came from.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;

  std::string text() const { return line == 0 ? file : message(file, ":", line, ":", column); }
};

/// Collects a graph's mistakes, so that the user sees all of them at once.
class Diagnostics {
 public:
  template <class... Parts>
  void error(const Location& at, const Parts&... parts) {
    add(at, message(parts...));
  }
  /// For a mistake after which reading on makes no sense.
  template <class... Parts>
  [[noreturn]] void fatal(const Location& at, const Parts&... parts) {
    errors_.push_back({at, message(parts...)});
    raise();
  }
  void throw_if_any() {
    if (!errors_.empty()) raise();
  }

  /// Things that are not mistakes but that the user should hear.
  std::vector<std::string> notes;

 private:
  struct Entry {
    Location at;
    std::string text;
  };

  void add(const Location& at, std::string text);
  [[noreturn]] void raise();

  std::vector<Entry> errors_;
};

}  // namespace fovea
