#pragma once

#include <weightscape/options.hpp>

#include "host/memory/bank.hpp"
#include "host/output/job_output.hpp"

namespace weightscape {

// Online clustering in the manner of ART. The best unit that fires is tuned to lower its error; if none
// fires, a new one is committed and tuned, up to memory.max_units. Layer L2 sees only the noisy signal. It
// saves a snapshot as it goes, from which the same call resumes. It returns the bank if there is no file for
// it.
std::optional<Layout> learn(Bank bank, Patterns patterns, const api::LearnOptions& options, JobOutput& output,
                            const DeviceRequest& request, Control& control);

}  // namespace weightscape
