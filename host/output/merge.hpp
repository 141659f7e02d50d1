#pragma once

#include "host/file/result.hpp"
#include "host/output/file_job.hpp"

namespace weightscape {

struct Packing {
  Storage storage = Storage::contiguous;
  Names datasets;  // those to keep; empty for all
};

// Joins all the shards of one job into the file that the whole job would have written. One whole result is
// its own only part, so this also repacks. Refuses, naming them all, parts that are missing, unfinished,
// repeated or foreign.
void merge_results(const Names& parts, const Packing& packing, const Destination& destination,
                   Control& control);

}  // namespace weightscape
