#pragma once

#include "kernels/system/system.hpp"

namespace weightscape::inline WS_TARGET {

// A unit of layer L2 (Dogaru and Murgan, ICNN 1995). At each step it replaces its own x_0 by the signal s(t)
// and applies the map; the new x_0 is its rebuilt signal r(t + 1). Its error is the root mean square of
// r(t) - s(t) over t > period / 2. Any other kind of unit has the same members.
template <System S>
struct PaperUnit {
  using Iterated = S;
  using Lane = typename S::Lane;

  typename S::Vector x;

  WS_INLINE PaperUnit(const S& system, Arena& arena) : x(system.vector(arena)) {}

  WS_INLINE void reset(const S& system) {
    system.each_variable([&](int i) { system.put(x, i, Lane(0.0)); });
  }

  // How it is coupled: one step under this sample. Without Scored, no score will be asked for after it.
  template <int Hint = no_hint, bool Scored = true>
  WS_INLINE void step(const S& system, const Lane& sample, const double* input) {
    system.put(x, 0, sample);
    if constexpr (Hint == no_hint) {
      advance(system, x, input);
    } else {
      typename S::Jacobian unused;
      system.template hinted_step<Hint, Scored ? 0 : 1>(x, unused);
    }
  }

  // How it is scored: the sum with a term for the sample that follows the step. No term is negative.
  [[nodiscard]] WS_INLINE Lane add_score(const S& system, const Lane& sum, const Lane& sample) const {
    const Lane miss = difference(system, 0, x[0], sample);
    return mul_add(miss, miss, sum);
  }

  WS_INLINE static int first_scored(int period) { return period / 2; }

  // Infinite for a unit that has diverged.
  WS_INLINE static double error_of(double sum, int period) {
    return sum < infinity ? square_root(sum / (period - first_scored(period))) : infinity;
  }

  // How it is bounded: a sum above any that rounds to this error.
  WS_INLINE static double sum_above(double error, int period) {
    return error * error * (period - first_scored(period)) * (1 + 1e-6);
  }
};

}  // namespace weightscape::inline WS_TARGET
