#pragma once

#include "host/memory/bank.hpp"
#include "host/output/file_job.hpp"

namespace weightscape {

struct LearnOptions {
  double rate = 0;  // the share of the way that a unit moves to each pattern; 0 keeps it at their mean
  int epochs = 1;
  bool bounded = false;  // the user chose the scale for these patterns, so they may lie far beyond it
};

// The vigilance for data that are spread over the whole box. The default tolerance is barely above the noise.
inline constexpr double scaled_vigilance = 0.15;

// Online clustering in the manner of ART. The best unit that fires is tuned to lower its error; if none
// fires, a new one is committed and tuned, up to memory.max_units. Layer L2 sees only the noisy signal. It
// saves a snapshot as it goes, from which the same call resumes.
void learn(Bank bank, Patterns patterns, const LearnOptions& options, Output& output,
           const Destination& destination, const DeviceRequest& request, Control& control);

}  // namespace weightscape
