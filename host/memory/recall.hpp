#pragma once

#include "host/job/job.hpp"
#include "host/memory/bank.hpp"

namespace weightscape {

struct RecallOptions {
  bool continuous = false;  // all states carry over from one presentation to the next
  bool errors = false;
  bool trace = false;
  bool noise_by_value = false;  // a pattern's values fix its start and noise, in place of its row
};

// Presents each pattern to the bank, whose tolerances must be calibrated.
Job recall_job(Bank bank, Patterns patterns, const RecallOptions& options);

}  // namespace weightscape
