#pragma once

#include "host/job/job.hpp"
#include "host/spectrum/spectra.hpp"

namespace weightscape {

class EarlierMap;

// Where a job may take cells from, and which datasets it needs of them: all, if it names none.
struct Reuse {
  std::shared_ptr<EarlierMap> from{};
  Names datasets{};
};

// The spectra of every cell of the study's axes over parameters.
Job map_job(const Study& study, Control& control, const Reuse& reuse = {});

// The same for the one network at [parameters]. With a window, also its exponents in each window of so many
// steps, or of a default length for 0.
Job spectrum_job(const Study& study, Control& control, std::optional<std::int64_t> window = {});

// A map that also keeps each cell's states after the transient.
Job orbit_job(Study study, Control& control, const Reuse& reuse = {});

// The layout's dimensions for these axes. Refuses an axis that has the name of one of its datasets.
void add_axes(Layout& layout, const Study& study, const std::vector<Axis>& axes);

// Tells the user which of the study's axes a job leaves alone.
void note_ignored_axes(const Study& study, const std::vector<Axis>& used, const Control& control);

}  // namespace weightscape
