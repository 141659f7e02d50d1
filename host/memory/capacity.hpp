#pragma once

#include "host/bank/resonator.hpp"
#include "host/job/job.hpp"

namespace weightscape {

// Of measuring one capacity.
Workload capacity_workload(const Resonator& resonator);

// How many patterns the structure holds, at each combination of the axes that are not inputs.
Job capacity_job(const Study& study, const Control& control);

}  // namespace weightscape
