#include "host/job/estimate.hpp"

#include <algorithm>
#include <utility>

#include "host/job/runner.hpp"

namespace weightscape {

TimeEstimate estimate_time(Job job, const Devices& devices, Control& control) {
  using namespace std::chrono_literals;
  const auto items = static_cast<double>(job.layout.items());
  if (items == 0) return {0, false};
  const Demand demand = demand_of(job, *devices[0], std::ssize(devices));
  const std::int64_t tile = std::max(demand.items, demand.granule);
  const std::int64_t wanted =
      job.one_at_a_time ? 1 : std::ssize(devices) * std::clamp(demand.most, tile, 16 * tile);
  if (job.line == 1)
    job.layout.shard = {0, std::max(job.layout.shard.count, job.layout.extent(job.layout.outer) / wanted)};
  // Only the time is wanted.
  job.scratch_bytes += job.layout.item_bytes();
  job.layout.fields.clear();

  const Clock::time_point start = Clock::now();
  const double operations_before = control.operations;
  const Clock::time_point deadline =
      std::exchange(control.deadline, std::min(control.deadline, start + (job.one_at_a_time ? 15s : 3s)));
  MemoryLedger ledger(job.layout);
  try {
    run_job(job, ledger, devices, control);
  } catch (const Stopped&) {
    if (control.stop) throw;
  }
  control.deadline = deadline;
  const double seconds = seconds_since(start);
  if (ledger.done() == job.layout.items())
    return {seconds * items / static_cast<double>(ledger.done()), false};
  const double begun = (control.operations - operations_before) / job.item_cost;
  if (job.one_at_a_time || begun <= 0)
    return {seconds * items / static_cast<double>(job.layout.items()), true};
  return {seconds * items / begun, false};
}

}  // namespace weightscape
