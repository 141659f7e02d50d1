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

// Takes a state and its derivatives by some directions from one sample to the next. start() gives them, and
// use(next) is called in the last phase. The derivatives' error may be so many times the state's.
void write_sample(RoutineWriter& writer, RightSides& sides, int directions, double leniency,
                  const std::function<Duals()>& start, const std::function<void(const Duals& next)>& use);

}  // namespace weightscape
