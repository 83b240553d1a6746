#include "runtime/activity.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <string_view>
#include <tuple>
#include <vector>

namespace fovea {
namespace {

thread_local const Activity* innermost = nullptr;
std::atomic<bool> reporting = false;

/// Lets the handler run even when the crash is a stack overflow.
class SpareStack {
 public:
  SpareStack() {
    stack_t present{};
    sigaltstack(nullptr, &present);
    if ((present.ss_flags & SS_DISABLE) == 0) return;
    memory_.resize(1 << 16);
    const stack_t spare{.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = memory_.size()};
    sigaltstack(&spare, nullptr);
  }
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack() {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    if (!memory_.empty()) sigaltstack(&none, nullptr);
  }

 private:
  std::vector<char> memory_;
};

void print(std::string_view text) {
  std::ignore = write(STDERR_FILENO, text.data(), text.size());
}

void on_crash(int signal) {
  print_fatal_event("crashed with SIG", sigabbrev_np(signal));
  std::ignore = std::raise(signal);  // with the default action again, by SA_RESETHAND
}

}  // namespace

Activity::Activity(std::string_view node_name, std::string_view item_name)
    : node(node_name), item(item_name), outer_(innermost) {
  innermost = this;
  if (reporting.load(std::memory_order_relaxed)) {
    thread_local const SpareStack spare;
  }
}

Activity::~Activity() {
  innermost = outer_;
}

const Activity* Activity::current() {
  return innermost;
}

void print_fatal_event(std::string_view cause, std::string_view detail) {
  print("\nfovea: ");
  print(cause);
  print(detail);
  if (innermost) {
    print(" in the node '");
    print(innermost->node);
    print(innermost->item.empty() ? "'" : "' on ");
    print(innermost->item);
  }
  print("\n");
}

void report_crashes() {
  reporting = true;
  struct sigaction action{};
  action.sa_handler = on_crash;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP})
    sigaction(signal, &action, nullptr);
}

}  // namespace fovea
