#pragma once

// The spectrum along a given orbit, free of rounding: the rank in exact arithmetic, and the exponents by
// Gram-Schmidt in 512 bits or more. It shares no mathematics with the kernels.

#include <span>

#include "host/study/study.hpp"

namespace weightscape::reference {

struct Exponent {
  double value;
  double error;  // from 32 blocks of the run, taken as independent
};

// Of the Jacobian's rows and columns at these neurons, largest first, without those that are -inf. `states`
// are step by neuron, from the start of the transient. The study has no input, and parameters only in its
// weights. The seed draws the first frame.
std::vector<Exponent> exact_spectrum(const Study& study, std::span<const double> states,
                                     const std::vector<int>& neurons, std::uint64_t seed,
                                     int further_bits = 0);

// How many there are.
int exact_rank(const Study& study, std::span<const double> states, const std::vector<int>& neurons);

}  // namespace weightscape::reference
