#pragma once

// The tables that say how a study's networks are run.

#include "host/study/arrays.hpp"

namespace weightscape {

// The axes cannot be read without it.
std::int64_t read_sobol(const Entry& run);
// The study has its network, axes and ensemble.
RunSpec read_run(const Entry& table, const Study& study);
EnsembleSpec read_ensemble(const Entry& table, AffineReader& reader);
// The study has its run as well.
ReceiverSpec read_receiver(const Entry& table, const Study& study);

}  // namespace weightscape
