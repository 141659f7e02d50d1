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
  // This process's place among those that share the machine's GPUs.
  int local_rank = 0;
  int local_ranks = 1;
  int sharing_cores = 1;  // how many of them, this one included, may run on its cores
};

// What `auto` weighs in choosing between the CPU and the GPUs.
struct Workload {
  double operations = 0;
  double threads = 1;  // how many GPU threads it can keep busy at once
  bool single = false;
};

// By the affinity mask, a container's quota and Slurm's allocation.
int granted_cores(int sharing = 1);

// Processes on one machine split its GPUs, and share them only if there are too few.
std::vector<int> share_of_gpus(const std::vector<int>& numbers, int local_rank, int local_ranks);

// Says what `auto` chose and why. A GPU has passed its self-check before it is returned.
Devices open_devices(const DeviceRequest& request, const Workload& workload, const Control& control);

// The distinct names, for a result's `device` attribute.
std::string describe(const Devices& devices);

}  // namespace weightscape
