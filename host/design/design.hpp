#pragma once

#include "host/design/guide.hpp"
#include "host/memory/lattice_search.hpp"
#include "host/output/job_output.hpp"

namespace weightscape {

// Measured on trials that the search never saw.
struct Design {
  Study study;
  MeasuredCapacity capacity;
  double box_volume, box_share;
  int rounds;
};

// Searches for the structure that best meets the goal. Any output gets it as a study, whose first line gives
// `found_by` as the way to repeat the search. It saves a snapshot as it goes, from which the same call
// resumes. Returns nothing if the output was already finished.
std::optional<Design> design(const Study& base, const api::DesignOptions& options,
                             const std::function<std::string(int rounds)>& found_by,
                             const Destination& destination, const DeviceRequest& request, Control& control);

}  // namespace weightscape
