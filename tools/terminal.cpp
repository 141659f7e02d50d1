#include "tools/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

namespace weightscape {
namespace {

std::atomic<bool>* stop_flag =
    nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): for the handler

void print(const std::string& message) { std::fputs(message.c_str(), stderr); }

}  // namespace

Terminal::Terminal() : interactive_(isatty(STDERR_FILENO) == 1) {}

void Terminal::clear() {
  if (bar_shown_) print("\r\033[K");
  bar_shown_ = false;
}

void Terminal::note(const std::string& message) {
  clear();
  print("weightscape: " + message + "\n");
}

void Terminal::progress(double done, double total, std::string_view unit) {
  const bool new_stage = total != total_ || done < last_done_;
  last_done_ = done;
  if (new_stage) {
    total_ = total;
    first_done_ = done;
    first_time_ = last_line_ = Clock::now();
    return;
  }
  const double elapsed = seconds_since(first_time_);
  // Log lines thin out as a job goes on.
  if (!interactive_ && seconds_since(last_line_) < std::clamp(elapsed / 4, 10.0, 600.0)) return;
  last_line_ = Clock::now();
  const double rate = (done - first_done_) / elapsed;
  const std::string left = rate > 0 ? readable_duration((total - done) / rate) : "?";
  const std::string state =
      text("{:.1f}% of {:.0f} {}, {:.3g} a second, {} left", 100 * done / total, total, unit, rate, left);
  if (!interactive_) {
    note(state);
    return;
  }
  constexpr int width = 16;
  print(text("\r[{:{}}] {}\033[K", std::string(static_cast<std::size_t>(width * done / total), '='), width,
             state));
  bar_shown_ = true;
}

void stop_on_signals(Control& control) {
  stop_flag = &control.stop;
  for (const int number : {SIGINT, SIGTERM, SIGUSR1}) {
    struct sigaction action{};
    action.sa_handler = [](int /*number*/) { *stop_flag = true; };
    action.sa_flags = static_cast<int>(SA_RESTART | (number == SIGINT ? SA_RESETHAND : 0));
    sigaction(number, &action, nullptr);
  }
  // A limit on file size then shows as a failed write, with a message. A lost log must not end a job.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace weightscape
