#pragma once

// How seldom a frame may be eliminated. Each step in between costs its last column about as many bits as its
// pivots spread in a step, so the interval follows the spread that has been seen. Intervals are powers of two
// and start at their own multiples, so that lanes fall due together.
//
// Each elimination also shows how much the wait has cost. The sum of that goes into the errors of the
// exponents that bear it, and a cell stops waiting before it would outgrow their statistical errors.

#include "kernels/tangent/elimination.hpp"

namespace weightscape::inline WS_TARGET {

template <class Lane>
struct EliminationInterval {
  using Mask = MaskOf<Lane>;
  using L = Limits<Lane>;
  static constexpr int longest_interval = is_single<Lane> ? 4 : 8;
  static constexpr double bits_to_spend = is_single<Lane> ? 13 : 24;
  // Where a column depends on a row whose scale is so far below the largest, the frame is eliminated at once.
  static constexpr double weak_scale = two_to(is_single<Lane> ? -15 : -22);

  // The bits by which pivots understate the loss, as they do a matrix's condition.
  static constexpr double caution = 5;
  // That covers a constant factor whose own pivots spread by as many bits as this.
  static constexpr double usual_factor = 4;

  Lane spread;  // bits a step, a moving mean
  Lane interval;
  Lane steps;      // since the last elimination
  Lane rounding;   // the nats that waiting may have added to the last column's growth; infinite if unknown
  Lane cancelled;  // the further bits that a product with the constant factor may lose

  WS_INLINE static EliminationInterval cautious() {
    return {Lane(2 * bits_to_spend), Lane(1.0), Lane(0.0), Lane(0.0), Lane(infinity)};
  }

  WS_INLINE void know_constant_factor(const Lane& pivot_bits) {
    cancelled = max(Lane(0.0), pivot_bits - Lane(usual_factor));
  }

  // Without a constant factor the Jacobian passes near to singular without warning. With flat pieces its rank
  // drops, which in single precision the pivots cannot tell from their usual spread.
  WS_INLINE static int longest_for(bool constant_factor, bool flat) {
    if (is_single<Lane> && (!constant_factor || flat)) return 1;
    return constant_factor ? longest_interval : 2;
  }

  // A low exponent's growth in a chaotic run is uncertain by about a nat times the root of its steps.
  WS_INLINE static double allowance(double run_steps) {
    return (is_single<Lane> ? 1 : 1e-3) * square_root(run_steps);
  }

  // `alignment` is the largest power of two that divides the step's number.
  WS_INLINE Mask step(int alignment) {
    steps = steps + Lane(1.0);
    return interval <= Lane(alignment);
  }

  // After an elimination of these lanes. `unaccountable` ones have lost what no estimate covers.
  WS_INLINE void learn(const Mask& lanes, const Pivots<Lane>& pivots, const Mask& unaccountable,
                       double allowed, int longest) {
    const Lane one(1.0);
    const Lane highest = binary_exponent(pivots.highest);
    const Lane bits = max(highest - binary_exponent(pivots.lowest), magnitude(highest) * Lane(0.25));
    const Lane mean = bits / steps;
    // The last step's diagonal factor only scales rows, which costs nothing. Its matrix may.
    const Lane spent = bits - mean + min(mean, cancelled);
    const Lane lost = power_of_two(min(spent + Lane(caution - L::mantissa), Lane(2.0)));
    const Mask ruined = unaccountable | (Lane(L::bias - 8) < highest);
    rounding = rounding + only_where(lanes & (one < steps), select(ruined, Lane(infinity), lost));
    const Lane per_step = min(mean, Lane(2 * bits_to_spend));
    spread = select(lanes, mul_add(per_step - spread, Lane(0.125), spread), spread);
    steps = select(lanes, Lane(0.0), steps);
    const Lane budget = Lane(bits_to_spend) - min(spread, cancelled);
    interval = one;
    WS_UNROLL
    for (int longer = 2; longer <= longest_interval; longer *= 2) {
      // Single precision has too few bits in reserve for a burst of spread in a long wait.
      const int charged = is_single<Lane> && longer > 2 ? longer : longer - 1;
      interval = select(spread * Lane(charged) <= budget, Lane(longer), interval);
    }
    interval = min(interval, select(rounding < Lane(allowed), Lane(longest), one));
  }
};

}  // namespace weightscape::inline WS_TARGET
