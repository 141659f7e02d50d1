#pragma once

// A flow as the map from one sample to the next, which the kernels of orbits and banks iterate as any other.

#include "host/compiler/routine.hpp"
#include "host/engine/family.hpp"

namespace weightscape {

// With `marks_maxima` it has two further variables: 1 if the observed variable had a maximum since the sample
// before, and that maximum.
Derived sampled_flow(const Study& study, bool marks_maxima);

// The same for a receiver, whose drive variables are replaced by the signal's sample before each step. A
// transmitter is one that hears itself. See docs/flows.md for what it hears between the samples.
Derived receiving_flow(const Study& study);

// The values of the input in one step. See InputSignal.
int sampled_inputs(const Study& study);

// Takes the first variables from one sample to the next, and calls use(next) in the last phase.
void write_sample(RoutineWriter& writer, RightSides& sides, bool with_jacobian,
                  const std::function<void(const Duals& next)>& use);

}  // namespace weightscape
