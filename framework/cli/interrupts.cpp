#include "cli/interrupts.hpp"

#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <functional>
#include <utility>

namespace fovea::cli {
namespace {

constexpr int seconds_of_grace = 1;

std::atomic<int> signal_number = 0;
/// Posted by a signal and by the end of the job. A handler may do little else.
sem_t events;

void on_stop(int signal) {
  signal_number = signal;
  sem_post(&events);
}

void handle_stop_signals(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGXCPU}) sigaction(signal, &action, nullptr);
  // Under nohup, SIGHUP stays ignored.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

}  // namespace

Interrupts::Interrupts(Session& session, std::function<void()> tidy) {
  sem_init(&events, 0, 0);
  watchdog_ = std::thread([this, &session, tidy = std::move(tidy)] {
    while (!received() && !is_over_) sem_wait(&events);
    if (is_over_) return;
    session.cancel();
    timespec deadline{};
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds_of_grace;
    while (!is_over_ &&
           (sem_clockwait(&events, CLOCK_MONOTONIC, &deadline) == 0 || errno == EINTR)) {
    }
    if (is_over_) return;
    PendingFile::abandon_all();
    tidy();
    end_if_received();
  });
  handle_stop_signals(on_stop);
}

Interrupts::~Interrupts() {
  is_over_ = true;
  sem_post(&events);
  watchdog_.join();
  handle_stop_signals(SIG_DFL);
}

bool Interrupts::received() {
  return signal_number != 0;
}

void Interrupts::end_if_received() {
  if (!received()) return;
  std::fputs("fovea: interrupted\n", stderr);
  handle_stop_signals(SIG_DFL);
  std::raise(signal_number);
}

}  // namespace fovea::cli
