#pragma once

#include <memory>
#include <vector>

#include "host/engine/control.hpp"
#include "kernels/device.hpp"

namespace weightscape {

// One for each worker thread.
using Devices = std::vector<std::unique_ptr<Device>>;

struct DeviceRequest {
  std::string device = "auto";  // auto, cpu[:SET] or cuda[:N,...]
  int threads = 0;              // 0 for all the cores that the job was given
  // This process's place among those on its machine that see the same GPUs.
  int local_rank = 0;
  int local_ranks = 1;
  int sharing_cores = 1;  // how many processes, this one included, may run on its cores
};

// What `auto` weighs in choosing between the CPU and the GPUs.
struct Workload {
  double operations = 0;
  double threads = 1;  // how many GPU threads it can keep busy at once
  bool single = false;
};

// Processes that see the same GPUs split them, and share them only if there are too few.
std::vector<int> share_of_gpus(const std::vector<int>& numbers, int local_rank, int local_ranks);

// Says what `auto` chose and why. A GPU that is busy, too old or faulty is left out with a warning, unless
// it was asked for by number. GPUs and AVX-512 check each kernel before its first use.
Devices open_devices(const DeviceRequest& request, const Workload& workload, const Control& control);

// The distinct names, for a result's `device` attribute.
std::string describe(const Devices& devices);

}  // namespace weightscape
