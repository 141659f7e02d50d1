#pragma once

#include "host/design/guide.hpp"
#include "host/memory/lattice_search.hpp"
#include "host/output/file_job.hpp"

namespace weightscape {

struct DesignOptions {
  DesignSpace space;  // a count of 0 is taken from the study
  Goal goal = Goal::capacity;
  bool from_scratch = false;  // ignore the study's own weights
  double budget = 30;         // seconds of search, over all the runs of one job
  int rounds = 0;             // if not 0, exactly this many rounds instead, which makes it repeatable
  std::string command;        // how to repeat it, but for the rounds
};

// Measured on trials that the search never saw.
struct Design {
  Study study;
  MeasuredCapacity capacity;
  double box_volume, box_share;
  int rounds;
};

// Searches for the structure that best meets the goal, and writes it as a study. It saves a snapshot as it
// goes, from which the same call resumes. Returns nothing if the output was already finished.
std::optional<Design> design(const Study& base, DesignOptions options, const Destination& destination,
                             const DeviceRequest& request, Control& control);

}  // namespace weightscape
