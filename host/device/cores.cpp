#include "host/device/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "host/text.hpp"

namespace weightscape {
namespace {

// Version 2 of control groups writes "max" for none, and version 1 writes -1.
double quota_of(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  const bool found = (std::ifstream(group / "cpu.max") >> quota >> period) ||
                     ((std::ifstream(group / "cpu.cfs_quota_us") >> quota) &&
                      (std::ifstream(group / "cpu.cfs_period_us") >> period));
  return found && quota > 0 && period > 0 ? quota / period : HUGE_VAL;
}

}  // namespace

std::vector<int> allowed_cores(pid_t process) {
  std::array<cpu_set_t, 16> mask{};
  std::vector<int> cores;
  if (sched_getaffinity(process, sizeof mask, mask.data()) != 0) return cores;
  for (int core = 0; core < std::ssize(mask) * CPU_SETSIZE; ++core) {
    if (CPU_ISSET_S(core, sizeof mask, mask.data())) cores.push_back(core);
  }
  return cores;
}

double core_quota(const std::filesystem::path& root) {
  const std::filesystem::path mount = root / "sys/fs/cgroup";
  double least = quota_of(mount);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && !std::ranges::contains(split(controllers, ','), "cpu")) continue;
    std::filesystem::path group = mount / controllers;
    least = std::min(least, quota_of(group));
    for (const std::filesystem::path& part : std::filesystem::path(path).relative_path())
      least = std::min(least, quota_of(group /= part));
  }
  return least;
}

int granted_cores(int sharing) {
  double cores = std::min(static_cast<double>(allowed_cores().size()), std::ceil(core_quota())) / sharing;
  if (const char* slurm = std::getenv("SLURM_CPUS_PER_TASK"))
    cores = std::min(cores, parse_number(slurm).value_or(cores));
  return static_cast<int>(std::max(1.0, cores));
}

}  // namespace weightscape
