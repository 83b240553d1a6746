#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "runtime/profile.hpp"
#include "runtime/session.hpp"

namespace fovea::cli {

/// Whoever read standard output has gone, as `head` does. It is no cause for a message.
struct OutputClosed {};

/// Writes results to standard output, and throws if they could not be written.
void print(std::string_view text);

/// Notes and warnings on standard error, and a progress bar when that is a terminal.
class Terminal : public Observer {
 public:
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() override { clear(); }

  void note(std::string_view text) override { line("note: ", text); }
  void warning(std::string_view text) override { line("warning: ", text); }
  void progress(std::string_view task, Index done, Index total) override;
  /// Takes the bar away, before other text is printed.
  void clear();

 private:
  void line(std::string_view kind, std::string_view text);

  bool interactive_;
  std::atomic<bool> bar_shown_ = false;
  std::string task_;
  Index done_at_start_ = 0;
  Clock::time_point task_start_;
  Clock::time_point last_drawn_;
};

}  // namespace fovea::cli
