#include "host/job/runner.hpp"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <thread>

namespace weightscape {
namespace {

using namespace std::chrono_literals;

constexpr auto report_interval = 100ms;
constexpr auto checkpoint_interval = 1s;

// Worker threads that all stop when one of them fails.
class WorkerPool {
 public:
  explicit WorkerPool(Control& control) : control_(control) {}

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
  if (job.one_at_a_time) return {};
  const LaunchBudget budget = device.launch_budget();
  const double item_bytes = std::max(1.0, job.layout.item_bytes() + job.scratch_bytes);
  const auto bytes = static_cast<double>(budget.bytes);
  const double floor =
      std::clamp(std::ceil(static_cast<double>(budget.least_networks) / job.threads_per_item()), 1.0,
                 std::max(1.0, bytes / 8 / item_bytes));
  const double room = std::max(floor, std::max(4e6, bytes / 64) / item_bytes);
  const double filling =
      std::min(room, std::max(static_cast<double>(job.least_items),
                              static_cast<double>(budget.networks) / job.threads_per_item()));
  const double items = std::clamp(budget.operations_in(job.single) / job.item_cost, filling, room);
  return {static_cast<std::int64_t>(items), static_cast<std::int64_t>(filling), job.granule(device), workers,
          static_cast<std::int64_t>(room),  static_cast<std::int64_t>(floor)};
}

void run_job(const Job& job, Ledger& ledger, const Devices& devices, Control& control,
             const RemoteWorkers& others_finished) {
  const auto total = static_cast<double>(job.layout.items());
  const auto done_before = static_cast<double>(ledger.done());
  const double operations_before = control.operations;
  const std::size_t workers = job.compute ? devices.size() : 1;
  std::atomic<std::size_t> exhausted = 0;
  WorkerPool pool(control);
  pool.attempt([&] {
    for (const auto& device : std::span(devices).first(workers)) {
      pool.start([&] {
        const Demand demand = demand_of(job, *device, static_cast<std::int64_t>(workers));
        while (const std::optional<Range> range = ledger.take(demand)) {
          control.check();
          const Items items{*range, job.layout.shard};
          ledger.give(*range, job.compute ? job.compute(*device, items, control)
                                          : job.compute_in_turn(devices, items, control));
        }
        ++exhausted;
      });
    }
  });
  const auto all_finished = [&] {
    return pool.finished_within(report_interval) && (!others_finished || others_finished(report_interval));
  };
  for (Clock::time_point saved = Clock::now(); !all_finished();) {
    pool.attempt([&] {
      const double begun =
          job.one_at_a_time ? 0 : done_before + (control.operations - operations_before) / job.item_cost;
      control.progress(std::clamp(begun, static_cast<double>(ledger.done()), total), total, job.unit);
      if (Clock::now() - saved < checkpoint_interval) return;
      saved = Clock::now();
      ledger.checkpoint();
    });
  }
  pool.attempt([&] { ledger.checkpoint(); });
  pool.rethrow();
  if (exhausted < workers && ledger.done() < job.layout.items()) throw Stopped("stopped early");
}

void share_work(const Devices& devices, std::int64_t count, std::int64_t granule, Control& control,
                const std::function<void(Device&, Range)>& work, std::int64_t threads_per_item) {
  // One piece for each device, or more to even out their ends, but none too small to fill it.
  const std::int64_t filling =
      std::max<std::int64_t>(1, devices[0]->launch_budget().networks / threads_per_item);
  const std::int64_t pieces = std::clamp<std::int64_t>(count / filling, 1, 4 * std::ssize(devices));
  const std::int64_t size = (count / pieces / granule + 1) * granule;
  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> done = 0;
  const auto take_turns = [&](Device& device) {
    for (std::int64_t first = 0; (first = next.fetch_add(size)) < count;) {
      const Range range{first, std::min(size, count - first)};
      control.check();
      work(device, range);
      done += range.count;
    }
  };
  WorkerPool pool(control);
  pool.attempt([&] {
    for (std::int64_t i = 1; i < std::ssize(devices) && i * size < count; ++i)
      pool.start([&, i] { take_turns(*devices[i]); });
    take_turns(*devices[0]);
  });
  while (!pool.finished_within(report_interval)) continue;
  pool.rethrow();
  if (done < count) throw Stopped("stopped early");
}

Tile run_in_memory(const Job& job, const Devices& devices, Control& control) {
  MemoryLedger ledger(job.layout);
  run_job(job, ledger, devices, control);
  return ledger.release();
}

}  // namespace weightscape
