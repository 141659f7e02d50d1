#pragma once

#include "kernels/bank/launch.hpp"
#include "kernels/system/system.hpp"

namespace weightscape::inline WS_TARGET {

// A unit of layer L2 (Dogaru and Murgan, ICNN 1995). At each step it replaces its own x_0 by the signal s(t)
// and applies the map; the new x_0 is its rebuilt signal r(t + 1). Its error is the root mean square of
// r(t) - s(t) over t > settle.
template <System S>
struct PaperUnit {
  using Iterated = S;
  using Lane = typename S::Lane;

  // Step t takes the sample t + lead.
  static constexpr int lead = 0;

  typename S::Vector x;

  WS_INLINE PaperUnit(const S& system, Arena& arena) : x(system.vector(arena)) {}

  WS_INLINE void reset(const S& system) {
    system.each_variable([&](int i) { system.put(x, i, Lane(0.0)); });
  }

  // Called before each signal. A unit is fresh if it has just been reset.
  WS_INLINE static void attend(const S& /*system*/, const Presentation& /*presentation*/,
                               const auto& /*signal*/, bool /*fresh*/) {}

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

  // What a signal adds to the sum before its first term.
  WS_INLINE static Lane first_sum(const Presentation& /*presentation*/, const auto& /*signal*/) {
    return Lane(0.0);
  }

  // Infinite for a unit that has diverged.
  WS_INLINE static double error_of(double sum, double terms) {
    return sum < infinity ? square_root(sum / terms) : infinity;
  }

  // How it is bounded: a sum above any that rounds to this error.
  WS_INLINE static double sum_above(double error, double terms) { return error * error * terms * (1 + 1e-6); }
};

}  // namespace weightscape::inline WS_TARGET
