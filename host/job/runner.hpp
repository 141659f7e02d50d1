#pragma once

#include "host/device/devices.hpp"
#include "host/job/job.hpp"
#include "host/job/ledger.hpp"

namespace weightscape {

// The tile that suits one of `workers` workers on this device.
Demand demand_of(const Job& job, const Device& device, std::int64_t workers);

// Waits up to this long for workers in other processes, and tells whether they have finished.
using RemoteWorkers = std::function<bool(Clock::duration)>;

// Runs a worker on each device until the ledger has nothing left, with a checkpoint about once a second.
// Whatever ends it, finished tiles are saved first. It throws Stopped if the control asked it to stop.
void run_job(const Job& job, Ledger& ledger, const Devices& devices, Control& control,
             const RemoteWorkers& others_finished = {});

// Deals [0, count) out to the devices, in multiples of the granule, and returns when all of it is done.
// Each item keeps `threads_per_item` of a GPU's threads busy.
void share_work(const Devices& devices, std::int64_t count, std::int64_t granule, Control& control,
                const std::function<void(Device&, Range)>& work, std::int64_t threads_per_item = 1);

// All items' values.
Tile run_in_memory(const Job& job, const Devices& devices, Control& control);

}  // namespace weightscape
