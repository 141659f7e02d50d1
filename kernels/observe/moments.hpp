#pragma once

#include "kernels/system/system.hpp"

namespace weightscape::inline WS_TARGET {

// How the variables move together shows in mixtures of them. A function of a mixture that is no polynomial
// responds to correlations of every order, which tell a cycle from its mirror image.
inline constexpr int mixture_count = 3;

// Each variable, each one's square, the square of one mixture, and that function of each mixture. An
// angle has its sine and its cosine for the first two.
WS_INLINE constexpr int moment_count(int variables) { return 2 * variables + 1 + mixture_count; }

// Their sums along an orbit, which tell attractors apart.
template <System S>
class Moments {
  using Lane = typename S::Lane;
  using Vector = typename S::Vector;

 public:
  WS_INLINE Moments(const S& system, Arena& arena)
      : sums_(system.vector(arena)), squares_(system.vector(arena)) {}

  WS_INLINE void clear(const S& system) {
    system.each_own_variable([&](int i) { sums_[i] = squares_[i] = Lane(0.0); });
  }

  WS_INLINE void add(const S& system, const Vector& state, const MaskOf<Lane>& counts) {
    const Lane share = select(counts, Lane(1.0), Lane(0.0));
    system.each_own_variable([&](int i) {
      const Observed own = observed(system, state, i);
      const Lane x = own.first * share;
      sums_[i] = sums_[i] + x;
      squares_[i] = mul_add(own.factor * share, own.other_factor * share, squares_[i]);
    });
    for_each_index<mixture_count>([&](auto index) {
      constexpr int m = decltype(index)::value;
      Lane mixture(0.0);
      system.each_variable([&](int i) {
        mixture = mul_add(Lane(general_position(i, m)), observed(system, state, i).mixed, mixture);
      });
      if constexpr (m == 0) mixed_[0] = mul_add(mixture * share, mixture, mixed_[0]);
      const Lane shifted = mixture + Lane(general_position(m, mixture_count));
      mixed_[1 + m] = mixed_[1 + m] + share / mul_add(shifted, shifted, Lane(1.0));
    });
  }

  // One thread of the team calls take(moment, sum) for each.
  WS_INLINE void report(const S& system, const typename S::Team& team, const auto& take) const {
    const int n = system.size();
    system.each_own_variable([&](int i) {
      take(i, sums_[i]);
      take(n + i, squares_[i]);
    });
    for_each_index<1 + mixture_count>([&](auto index) {
      if (team.rank() == 0) take(2 * n + decltype(index)::value, mixed_[decltype(index)::value]);
    });
  }

 private:
  struct Observed {
    Lane first, factor, other_factor;  // the second moment is the product of these two
    Lane mixed;
  };

  WS_INLINE static Observed observed(const S& system, const Vector& state, int i) {
    const Lane& x = state[i];
    if constexpr (MayHaveAngles<S>) {
      if (const Lane* moduli = system.moduli()) {
        const MaskOf<Lane> is_angle = Lane(0.0) < moduli[i];
        const SineCosine<Lane> point = sine_cosine(x / moduli[i] * Lane(2 * pi));
        return {select(is_angle, point.sine, x), select(is_angle, point.cosine, x),
                select(is_angle, Lane(1.0), x),
                select(is_angle, mul_add(point.cosine, Lane(0.5), point.sine), x)};
      }
    }
    return {x, x, x, x};
  }

  Vector sums_, squares_;
  Pack<Lane, 1 + mixture_count> mixed_{0.0};
};

}  // namespace weightscape::inline WS_TARGET
