#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <thread>

#include "host/error.hpp"

namespace weightscape {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// How a running job and its caller talk.
struct Control {
  std::atomic<bool> stop{false};  // a signal handler may set it
  Clock::time_point deadline = Clock::time_point::max();
  std::atomic<double> operations{0};  // done so far, which shows progress within long tiles

  // All three are called on the thread that started the job.
  std::function<void(const std::string&)> note = [](const std::string& /*message*/) {};
  // A note that ranks above 0, which are otherwise silent, give too.
  std::function<void(const std::string&)> warn = [this](const std::string& message) { note(message); };
  std::function<void(double done, double total, std::string_view unit)> progress = [](double, double,
                                                                                      std::string_view) {};

  // Any thread may call this, however often. It passes on the starting thread's calls, ten a second at most.
  void report(double done, double total, std::string_view unit) {
    if (std::this_thread::get_id() != owner_ || seconds_since(reported_) < 0.09) return;
    reported_ = Clock::now();
    progress(done, total, unit);
  }

  [[nodiscard]] bool stopping() const { return stop || Clock::now() >= deadline; }
  void check() const {
    if (stopping()) throw Stopped("stopped early");
  }

 private:
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point reported_ = Clock::now();
};

}  // namespace weightscape
