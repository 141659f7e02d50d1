#include "host/job/runner.hpp"

#include <algorithm>
#include <condition_variable>
#include <thread>

namespace weightscape {
namespace {

using namespace std::chrono_literals;

constexpr auto report_interval = 100ms;
constexpr auto checkpoint_interval = 1s;

// Worker threads that all stop when one of them fails.
class Crew {
 public:
  explicit Crew(Control& control) : control_(control) {}

  void start(std::function<void()> work) {
    const std::scoped_lock lock(mutex_);
    threads_.emplace_back([this, work = std::move(work)] {
      attempt(work);
      const std::scoped_lock finish(mutex_);
      --running_;
      idle_.notify_one();
    });
    ++running_;
  }

  // Keeps the first failure, and tells the others to stop.
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the control already says so
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      control_.stop = true;
    }
  }

  bool finished_within(Clock::duration time) {
    std::unique_lock lock(mutex_);
    return idle_.wait_for(lock, time, [&] { return running_ == 0; });
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  Control& control_;
  std::mutex mutex_;
  std::condition_variable idle_;
  int running_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace

Demand demand_of(const Job& job, const Device& device, std::int64_t workers) {
  const Appetite appetite = device.appetite();
  const double room =
      std::max(4e6, static_cast<double>(appetite.bytes) / 64) / std::max(1.0, job.layout.item_bytes());
  const double filling =
      std::min(room, static_cast<double>(appetite.networks) / static_cast<double>(job.networks_per_item));
  const double items = std::clamp(appetite.operations / job.item_cost, filling, room);
  return {static_cast<std::int64_t>(items), static_cast<std::int64_t>(filling), job.granule(device), workers};
}

void run_job(const Job& job, Ledger& ledger, const Devices& devices, Control& control) {
  const auto total = static_cast<double>(job.layout.items());
  const auto done_before = static_cast<double>(ledger.done());
  const double operations_before = control.operations;
  std::atomic<std::size_t> exhausted = 0;
  Crew crew(control);
  crew.attempt([&] {
    for (const auto& device : devices) {
      crew.start([&] {
        const Demand demand = demand_of(job, *device, std::ssize(devices));
        while (const std::optional<Range> range = ledger.take(demand)) {
          control.check();
          ledger.give(*range, job.compute(*device, {*range, job.layout.shard}, control));
        }
        ++exhausted;
      });
    }
  });
  for (Clock::time_point saved = Clock::now(); !crew.finished_within(report_interval);) {
    crew.attempt([&] {
      const double begun = done_before + (control.operations - operations_before) / job.item_cost;
      control.progress(std::clamp(begun, static_cast<double>(ledger.done()), total), total, job.unit);
      if (Clock::now() - saved < checkpoint_interval) return;
      saved = Clock::now();
      ledger.checkpoint();
    });
  }
  crew.attempt([&] { ledger.checkpoint(); });
  crew.rethrow();
  if (exhausted < devices.size()) throw Stopped("stopped early");
}

Tile run_in_memory(const Job& job, const Devices& devices, Control& control) {
  MemoryLedger ledger(job.layout);
  run_job(job, ledger, devices, control);
  return ledger.release();
}

}  // namespace weightscape
