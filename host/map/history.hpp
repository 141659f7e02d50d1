#pragma once

#include "host/job/job.hpp"
#include "host/map/survey.hpp"
#include "host/spectrum/spectra.hpp"

namespace weightscape {

// Adds to the job of one network its finite-time exponents, in windows of about so many steps (0 for a
// default), and their running means. The job must keep the survey and the engine alive.
void add_history(Job& job, const Survey& survey, const SpectrumEngine& engine, std::int64_t window);

}  // namespace weightscape
