#include "cli/termination.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <exception>
#include <utility>

#include "runtime/activity.hpp"
#include "support/files.hpp"

namespace fovea::cli {
namespace {

/// A child that a plugin forks inherits the handlers, and must be able to exit normally.
std::atomic<pid_t> guarded_process = 0;
std::terminate_handler default_terminate_handler = nullptr;

void fail_if_guarded(const char* cause) {
  if (guarded_process != getpid()) return;
  print_fatal_event(cause);
  PendingFile::abandon_all();
  std::_Exit(1);
}

void handle_exit() {
  fail_if_guarded("a plugin or library called exit()");
}

void handle_terminate() {
  // Set by a failed allocation, and also where TBB cannot map a thread's stack.
  if (errno == ENOMEM) fail_if_guarded("out of memory");
  default_terminate_handler();
}

}  // namespace

TerminationGuard::TerminationGuard() {
  guarded_process = getpid();
  std::atexit(handle_exit);  // for calls within the C library, such as from `err`
  std::at_quick_exit(handle_exit);
  default_terminate_handler = std::set_terminate(handle_terminate);
}

TerminationGuard::~TerminationGuard() {
  guarded_process = 0;
}

}  // namespace fovea::cli

/// Interposes the C library's `exit`, which would destroy the static objects of plugins while other
/// threads use them, before it reaches the handler.
extern "C" void exit(int status) noexcept {
  fovea::cli::handle_exit();
  reinterpret_cast<void (*)(int)>(dlsym(RTLD_NEXT, "exit"))(status);
  std::unreachable();
}
