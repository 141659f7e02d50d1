#pragma once

#include <weightscape/options.hpp>

#include "host/file/source.hpp"
#include "host/output/job_output.hpp"

namespace weightscape {

// Joins all the shards of one job into the file that the whole job would have written. One whole result is
// its own only part, so this also repacks. Refuses, naming them all, parts that are missing, unfinished,
// repeated or foreign.
void merge_results(const std::vector<api::Source>& parts, const api::MergeOptions& options,
                   Destination destination, Control& control);

}  // namespace weightscape
