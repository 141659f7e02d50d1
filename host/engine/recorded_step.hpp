#pragma once

// The step of a study that has equations, or an activation of its own.

#include "host/compiler/compiled_step.hpp"
#include "host/engine/coefficients.hpp"

namespace weightscape {

struct RecordedStep {
  std::shared_ptr<const CompiledStep> step;
  std::vector<std::int32_t> slots;  // of the numbers that it reads
  bool flat = false;                // see JacobianTraits
};

// `order` is the study's number for each of the kernels' variables. A network's coefficients must already be
// there, in the order of Slots. The step's own are added.
RecordedStep record_step(const Study& study, const std::vector<int>& order, bool with_single,
                         Coefficients& coefficients);

}  // namespace weightscape
