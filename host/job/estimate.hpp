#pragma once

#include "host/job/job.hpp"

namespace weightscape {

struct TimeEstimate {
  double seconds;
  bool at_least;  // the trial could not tell how much more
};

// From a short trial on an even sample of the items. It leaves out the time to write them.
TimeEstimate estimate_time(Job job, const Devices& devices, Control& control);

}  // namespace weightscape
