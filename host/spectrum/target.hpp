#pragma once

#include "host/spectrum/spectra.hpp"

namespace weightscape {

struct TargetSpectra {
  Spectra spectra;
  std::vector<std::int64_t> steps;  // behind each cell's values
  std::vector<std::uint8_t> converged;
};

// Runs each cell until all its exponents' errors are within run.target_error, or for run.max_steps. A run
// that stopped as soon as its error looked small would understate it. So a pilot chooses the length, and the
// values come from fresh steps that go on from it. Cells that need the same length run together, in full
// lanes.
TargetSpectra run_to_target(const SpectrumEngine& engine, const RunSpec& run, Device& device,
                            const PointSet& points, Control& control);

}  // namespace weightscape
