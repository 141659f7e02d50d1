#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

namespace weightscape {

// The cores in a process's affinity mask; by default this one's.
std::vector<int> allowed_cores(pid_t process = 0);

// The least quota, in cores, of this process's control groups and all those above them. Infinite without one.
double core_quota(const std::filesystem::path& root = "/");

// By the affinity mask, the quota and Slurm's allocation, for one of `sharing` processes on the same cores.
int granted_cores(int sharing = 1);

}  // namespace weightscape
