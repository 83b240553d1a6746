#pragma once

#include <string_view>

namespace fovea {

/// Marks what this thread is working on for as long as it lives, so that a crash can name it.
class Activity {
 public:
  Activity(std::string_view node_name, std::string_view item_name);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  /// This thread's innermost activity, or null.
  static const Activity* current();

  std::string_view node;
  std::string_view item;

 private:
  const Activity* outer_;
};

/// Writes a line with this thread's node and item to standard error. It is async-signal-safe.
void print_fatal_event(std::string_view cause, std::string_view detail = "");

/// Installs signal handlers that name the node and item of a crash before the process dies.
/// For programs that own their process; the library never calls it.
void report_crashes();

}  // namespace fovea
