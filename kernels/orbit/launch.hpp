#pragma once

#include "kernels/model/model.hpp"

namespace weightscape {

// Takes each network's state from x(from) to x(to), and starts it if `from` is 0. Any output may be null.
// A state that has escaped is NaN from then on.
struct OrbitLaunch : NetworkLaunch {
  std::int64_t from, to;
  const double* input;  // V u(t) from step `from` on, or null
  double escape;
  double* states;   // network by step by neuron, without x(to)
  double* moments;  // network by moment, summed over the same states
  double* last;     // network by neuron: x(to)
};

inline namespace WS_TARGET {

// Each neuron's state, each one's square, and the square of a mixture, which shows how they move together.
WS_INLINE constexpr int moment_count(int neurons) { return 2 * neurons + 1; }

}  // namespace WS_TARGET
}  // namespace weightscape
