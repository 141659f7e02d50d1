#pragma once

#include <weightscape/options.hpp>

#include "host/job/job.hpp"
#include "host/memory/bank.hpp"

namespace weightscape {

// Presents each pattern to the bank, whose tolerances must be calibrated.
Job recall_job(Bank bank, Patterns patterns, const api::RecallOptions& options);

}  // namespace weightscape
