#pragma once

#include "host/job/job.hpp"
#include "host/study/study.hpp"

namespace weightscape {

// How many patterns the structure holds, at each combination of the axes that are not inputs.
Job capacity_job(const Study& study, const Control& control);

}  // namespace weightscape
