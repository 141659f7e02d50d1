#pragma once

#include "kernels/lanes/elementary.hpp"
#include "kernels/spectrum/launch.hpp"

namespace weightscape::inline WS_TARGET {

// The period of the orbit through x, or 0, in the lanes asked for. It moves x and overwrites origin.
// An orbit that returns to within d after p steps lies about d / (1 - exp(p exponent)) from its cycle, and it
// has converged if that is within the tolerance. The period is then its first near return, so that an
// alternating approach to a fixed point is not taken for period 2.
template <class Network, class Lane = typename Network::Lane>
WS_OUTLINE Lane find_period(const Network& network, typename Network::Vector& x,
                            typename Network::Vector& origin, const Lane& exponent,
                            const MaskOf<Lane>& asked) {
  constexpr double tolerance = is_single<Lane> ? 2e-5 : 1e-8;
  network.assign(origin, x);
  Lane size(1.0);
  network.each_neuron([&](int i) { size = larger(size, magnitude(x[i])); });
  const Lane contraction = exp_of_negative(larger(Lane(0.0), -exponent));
  Lane remaining(1.0);
  Lane period(0.0);
  MaskOf<Lane> searching = asked;
  for (int p = 1; p <= longest_period && any(searching); ++p) {
    network.step(x);
    Lane distance(0.0);
    network.each_neuron([&](int i) { distance = larger(distance, magnitude(x[i] - origin[i])); });
    remaining = remaining * contraction;
    period = select((period == Lane(0.0)) & (distance <= size * Lane(4 * tolerance)), Lane(p), period);
    const Lane allowed = larger(Lane(4 * Limits<Lane>::epsilon), (Lane(1.0) - remaining) * Lane(tolerance));
    searching = searching & !(distance <= size * allowed);
  }
  return select(asked & !searching, period, Lane(0.0));
}

}  // namespace weightscape::inline WS_TARGET
