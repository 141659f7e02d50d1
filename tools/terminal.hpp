#pragma once

#include "host/engine/control.hpp"

namespace weightscape {

// Messages and progress on standard error: a bar on a terminal, and a line now and then in a log.
class Terminal {
 public:
  Terminal();

  void note(const std::string& message);
  void progress(double done, double total, std::string_view unit);
  // Takes the bar away.
  void clear();

 private:
  bool interactive_;
  bool bar_shown_ = false;
  double total_ = -1, first_done_ = 0, last_done_ = 0;
  Clock::time_point first_time_, last_line_;
};

// SIGINT, SIGTERM and SIGUSR1 ask the job to stop. A second SIGINT ends the process at once.
void stop_on_signals(Control& control);

}  // namespace weightscape
