#pragma once

namespace fovea::cli {

/// While it exists, two events remove the pending files and end the process with status 1: a call
/// of `exit` or `quick_exit`, and memory exhaustion where no exception can propagate.
class TerminationGuard {
 public:
  TerminationGuard();
  TerminationGuard(const TerminationGuard&) = delete;
  TerminationGuard& operator=(const TerminationGuard&) = delete;
  ~TerminationGuard();
};

}  // namespace fovea::cli
