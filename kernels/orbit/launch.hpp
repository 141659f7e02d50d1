#pragma once

#include "kernels/model/model.hpp"

namespace weightscape {

// Takes each network's state from x(from) to x(to), and starts it if `from` is 0. Any output may be null.
// A state that has escaped is NaN from then on.
struct OrbitLaunch : NetworkLaunch {
  std::int64_t from, to;
  const double* input;  // V u(t) from step `from` on, or null
  double escape;
  double* states;               // network by step by neuron, without x(to)
  double* moments;              // network by moment, summed over the same states
  const std::int16_t* periods;  // if not null, each network's moments are of only so many states
  double* last;                 // network by neuron: x(to)
};

inline namespace WS_TARGET {

// How the neurons move together shows in mixtures of them. A function of a mixture that is no polynomial
// responds to correlations of every order, which tell a cycle from its mirror image.
inline constexpr int mixture_count = 3;

// Each neuron's state, each one's square, the square of one mixture, and that function of each mixture.
WS_INLINE constexpr int moment_count(int neurons) { return 2 * neurons + 1 + mixture_count; }

}  // namespace WS_TARGET
}  // namespace weightscape
