#pragma once

#include "host/job/job.hpp"
#include "host/output/job_output.hpp"

namespace weightscape {

// Creates the result or resumes it, and runs the job to its end. A finished result is left as it is.
// Under an MPI launcher all ranks share the job, and it returns false on all but the one that wrote it.
bool run_to_file(Job job, const Destination& destination, const DeviceRequest& request, Control& control);

}  // namespace weightscape
