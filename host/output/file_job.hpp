#pragma once

#include <filesystem>

#include "host/device/devices.hpp"
#include "host/file/output.hpp"
#include "host/job/job.hpp"

namespace weightscape {

struct Destination {
  std::filesystem::path path;
  bool force = false;     // replace a file that is not this job's
  bool restart = false;   // discard this job's earlier work
  bool alone = false;     // under an MPI launcher too, this process has the job to itself
  bool is_input = false;  // the command reads it, so not even `force` may replace it
};

// Why two results are not parts or stages of one job; empty if they are. Shards are not compared.
Names job_differences(const Layout& there, const Layout& here);

// Whether two results of one job are maps of basins whose attractors have different numbers, since their
// formats told attractors apart in different ways. Their cells cannot be put together.
bool number_attractors_differently(const Layout& first, const Layout& second);

// Whether the output already holds this result, finished, in which case it says so. If not, the output may be
// written. Refuses to lose another job's file.
bool is_finished(Output& output, const Layout& layout, const Destination& destination,
                 const Control& control);

// Writes the result that make returns, unless the file already holds one with these attributes.
void write_once(Output& output, const Layout& identity, const Destination& destination, Control& control,
                const std::function<Layout()>& make);

// Writes a result that has no fields.
void publish_result(const Output& output, const Layout& layout);

// Creates the result or resumes it, and runs the job to its end. A finished result is left as it is.
// Under an MPI launcher all ranks share the job, and it returns false on all but the one that wrote it.
bool run_to_file(Job job, const Destination& destination, const DeviceRequest& request, Control& control);

}  // namespace weightscape
