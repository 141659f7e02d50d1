#pragma once

#include <filesystem>

#include "host/engine/devices.hpp"
#include "host/job/job.hpp"

namespace weightscape {

struct Destination {
  std::filesystem::path path;
  bool force = false;    // replace a file that is not this job's
  bool restart = false;  // discard this job's earlier work
};

// Why two results are not parts or stages of one job; empty if they are. Shards are not compared.
Names job_differences(const Layout& there, const Layout& here);

// Creates the result or resumes it, and runs the job to its end. A finished result is left as it is.
void run_to_file(Job job, const Destination& destination, const DeviceRequest& request, Control& control);

}  // namespace weightscape
