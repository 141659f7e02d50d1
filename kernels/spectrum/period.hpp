#pragma once

#include "kernels/lanes/elementary.hpp"
#include "kernels/spectrum/launch.hpp"

namespace weightscape::inline WS_TARGET {

template <class Lane>
struct Cycle {
  Lane period;  // or 0
  // From these moments of the measured steps on, the orbit was so near to it that it had its exponents.
  MaskOf<Lane> from_start, from_halfway;
};

// The cycle through x, in the lanes asked for. It moves x and overwrites origin. `earlier` holds the states
// at those two moments. An orbit that returns to within d after p steps lies about d / (1 - exp(p exponent))
// from its cycle, and it has converged if that is within the tolerance. The period is then its first near
// return, so that an alternating approach to a fixed point is not taken for period 2. Rounding is amplified
// by the same factor, and can keep up such an alternation for ever: an earlier return that it could explain
// leaves no period.
template <class Network, class Lane = typename Network::Lane>
WS_OUTLINE Cycle<Lane> find_cycle(const Network& network, typename Network::Vector& x,
                                  typename Network::Vector& origin, const Lane* earlier, const Lane& exponent,
                                  const MaskOf<Lane>& asked) {
  constexpr double epsilon = Limits<Lane>::epsilon;
  constexpr double tolerance = is_single<Lane> ? 2e-5 : 1e-8;
  constexpr double rounding = 16 * epsilon;
  // At a period doubling, a cubic term limits the alternation to about the cube root of epsilon.
  constexpr double widest_alternation = is_single<Lane> ? 5e-3 : 6e-6;
  // Nothing damps the rounding along a line of fixed points.
  constexpr double at_rest = is_single<Lane> ? 4 * epsilon : 1e-13;
  // A chaotic orbit seldom comes this close by chance.
  constexpr double near_cycle = is_single<Lane> ? 1e-3 : 1e-4;
  const Lane zero(0.0);
  network.assign(origin, x);
  Lane size(1.0);
  network.each_neuron([&](int i) { size = max(size, magnitude(x[i])); });
  const Lane contraction = exp_of_negative(max(zero, -exponent));
  Lane remaining(1.0);
  Lane period(0.0);
  MaskOf<Lane> searching = asked;
  MaskOf<Lane> ambiguous = every_lane<Lane>(false);
  MaskOf<Lane> from_start = ambiguous;
  MaskOf<Lane> from_halfway = ambiguous;
  for (int p = 1; p <= longest_period && any(searching); ++p) {
    network.step(x);
    Lane distance(0.0);
    Lane to_start(0.0);
    Lane to_halfway(0.0);
    network.each_neuron([&](int i) {
      distance = max(distance, magnitude(x[i] - origin[i]));
      to_start = max(to_start, magnitude(x[i] - earlier[i]));
      to_halfway = max(to_halfway, magnitude(x[i] - earlier[network.size() + i]));
    });
    from_start = from_start | (searching & (to_start <= size * Lane(near_cycle)));
    from_halfway = from_halfway | (searching & (to_halfway <= size * Lane(near_cycle)));
    remaining = remaining * contraction;
    const Lane damping = Lane(1.0) - remaining;
    period = select((period == zero) & (distance <= size * Lane(4 * tolerance)), Lane(p), period);
    ambiguous =
        ambiguous | ((period == zero) &
                     (distance * max(Lane(rounding / widest_alternation), damping) <= size * Lane(rounding)));
    searching = searching & !(distance <= size * max(Lane(at_rest), damping * Lane(tolerance)));
  }
  return {select(asked & !searching & !ambiguous, period, zero), MaskOf<Lane>(from_start & from_halfway),
          from_halfway};
}

}  // namespace weightscape::inline WS_TARGET
