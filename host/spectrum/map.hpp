#pragma once

#include "host/job/job.hpp"
#include "host/spectrum/spectra.hpp"

namespace weightscape {

// The spectra of every cell of the study's axes over parameters.
Job map_job(const Study& study, const Control& control);

// The same for the one network at [parameters].
Job spectrum_job(const Study& study, const Control& control);

// All that a map holds, for these points.
Tile map_cells(const SpectrumEngine& engine, const std::vector<double>& frozen_levels, Device& device,
               const PointSet& points, Control& control);

// The layout's dimensions for these axes. Refuses an axis that has the name of one of its datasets.
void add_axes(Layout& layout, const Study& study, const std::vector<Axis>& axes);

// Tells the user which of the study's axes a command leaves alone.
void note_ignored_axes(const Study& study, const std::vector<Axis>& used, const Control& control);

}  // namespace weightscape
