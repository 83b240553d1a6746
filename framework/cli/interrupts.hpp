#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "runtime/session.hpp"

namespace fovea::cli {

/// While it lives, SIGINT, SIGTERM, SIGHUP and SIGXCPU cancel the session, which winds down and
/// removes its unfinished files. If a node does not heed that in time, the files are removed and
/// the process ends.
class Interrupts {
 public:
  /// `tidy` removes whatever else would be left.
  Interrupts(Session& session, std::function<void()> tidy);
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  static bool received();
  /// Ends the process by the signal that came, if one did.
  static void end_if_received();

 private:
  std::atomic<bool> is_over_ = false;
  std::thread watchdog_;
};

}  // namespace fovea::cli
