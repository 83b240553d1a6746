#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

#include "report/text.hpp"

namespace fovea::cli {
namespace {

constexpr double seconds_between_draws = 0.1;
constexpr Index bar_width = 20;

void to_error(const std::string& text) {
  std::fputs(text.c_str(), stderr);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string bar_text(Index done, Index total, double rate) {
  if (total == 0) return fmt::format("{}  {:.0f}/s", done, rate);
  const Index filled = bar_width * std::clamp<Index>(done, 0, total) / total;
  std::string text =
      fmt::format("[{:<{}}] {}/{}", std::string(filled, '#'), bar_width, done, total);
  if (rate <= 0) return text;
  const auto left = static_cast<Index>(static_cast<double>(total - done) / rate);
  return text +
         fmt::format("  {:.{}f}/s  {}:{:02} left", rate, rate < 10 ? 1 : 0, left / 60, left % 60);
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return;
  if (errno == EPIPE) throw OutputClosed();
  throw Error("cannot write the results: ", std::strerror(errno));
}

Terminal::Terminal() : interactive_(isatty(STDERR_FILENO) != 0) {}

void Terminal::clear() {
  if (bar_shown_.exchange(false)) to_error("\r\x1b[K");
}

void Terminal::line(std::string_view kind, std::string_view text) {
  clear();
  to_error(message(kind, printable(text), "\n"));
}

void Terminal::progress(std::string_view task, Index done, Index total) {
  if (!interactive_) return;
  if (task != task_) {
    task_ = task;
    task_start_ = Clock::now();
    done_at_start_ = done;
  } else if (seconds_since(last_drawn_) < seconds_between_draws) {
    return;
  }
  last_drawn_ = Clock::now();
  const double rate = done > done_at_start_
                          ? static_cast<double>(done - done_at_start_) / seconds_since(task_start_)
                          : 0;
  const std::string text = printable(task) + " " + bar_text(done, total, rate);
  to_error("\r" + text.substr(0, terminal_width() - 1) + "\x1b[K");
  bar_shown_ = true;
}

}  // namespace fovea::cli
