#pragma once

#include <filesystem>

#include "host/engine/devices.hpp"
#include "host/file/output.hpp"
#include "host/job/job.hpp"

namespace weightscape {

struct Destination {
  std::filesystem::path path;
  bool force = false;    // replace a file that is not this job's
  bool restart = false;  // discard this job's earlier work
};

// Why two results are not parts or stages of one job; empty if they are. Shards are not compared.
Names job_differences(const Layout& there, const Layout& here);

// Writes the result that make returns, unless the file already holds one with these attributes. Tells which.
bool write_once(const Layout& identity, const Destination& destination, Control& control, const std::function<Layout(const Output&)>& make);

// Creates the result or resumes it, and runs the job to its end. A finished result is left as it is.
void run_to_file(Job job, const Destination& destination, const DeviceRequest& request, Control& control);

}  // namespace weightscape
