#pragma once

#include "kernels/lanes/elementary.hpp"
#include "kernels/observe/fields.hpp"
#include "kernels/observe/observer.hpp"

namespace weightscape {

inline constexpr int longest_period = 64;

template <template <class> class Array>
struct PeriodFields {
  Array<std::int16_t> period;

  static void each_field(const auto& visit, auto&... groups) {
    visit(FieldInfo{"period", "period (0 if none up to 64)"}, groups.period...);
  }
};

inline namespace WS_TARGET {

// The period of the cycle on which the orbit ends, and how early it had settled there.
template <System S>
class Period : public Observer {
  using Lane = typename S::Lane;

 public:
  WS_INLINE Period(const S& system, Arena& arena)
      : x_(system.vector(arena)), earlier_(arena.take<Lane>(2 * system.size())) {}

  WS_INLINE void each_loop_lane(const auto& /*visit*/) {}

  WS_INLINE void after_block(const auto& run, std::int64_t block) {
    if (block >= 0 && block + 1 != run.launch.schedule.blocks / 2) return;
    run.system.each_own_variable([&](int i) {
      if (block < 0) earlier_[i] = run.x[i];
      earlier_[run.system.size() + i] = run.x[i];
    });
  }

  WS_INLINE void finish(const auto& run, const Batch<Lane>& batch, Findings<Lane>& findings) {
    const auto steps = static_cast<double>(run.launch.schedule.steps);
    // Chaos that died during the run still shows in the mean, but not in the last block.
    const Lane largest = from_lanes<Lane>([&](int l) {
      double growth = -infinity;
      double latest = -infinity;
      for (int k = 0; k < run.launch.whole.computed; ++k) {
        growth = max(growth, run.tallies[k].total[l]);
        latest = max(latest, run.tallies[k].latest[l]);
      }
      return growth < 0 ? growth / steps : min(growth / steps, latest);
    });
    // On a line of fixed points the exponent is 0 but for rounding.
    const MaskOf<Lane> regular = findings.confined & every_lane<Lane>(run.is_autonomous()) &
                                 (findings.on_exact_cycle | (largest < Lane(1e-4)));
    find_cycle(run.system, run.x, largest, regular, findings);
    for (int lane = 0; run.team.rank() == 0 && lane < lane_count<Lane> && batch.holds(lane); ++lane)
      run.launch.period[batch.row(lane)] = static_cast<std::int16_t>(lane_of(findings.period, lane));
  }

 private:
  // An orbit that returns to within d after p steps lies about d / (1 - exp(p exponent)) from its cycle, and
  // it has converged if that is within the tolerance. The period is then its first near return, so that an
  // alternating approach to a fixed point is not taken for period 2. Rounding is amplified by the same
  // factor, and can keep up such an alternation for ever: an earlier return that it could explain leaves no
  // period.
  WS_OUTLINE void find_cycle(const S& system, const typename S::Vector& origin, const Lane& exponent,
                             const MaskOf<Lane>& asked, Findings<Lane>& findings) {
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
    system.assign(x_, origin);
    Lane size(1.0);
    system.each_variable([&](int i) { size = max(size, magnitude(origin[i])); });
    const Lane contraction = exp_of_negative(max(zero, -exponent));
    Lane remaining(1.0);
    Lane period(0.0);
    MaskOf<Lane> searching = asked;
    MaskOf<Lane> ambiguous = every_lane<Lane>(false);
    MaskOf<Lane> from_start = ambiguous;
    MaskOf<Lane> from_halfway = ambiguous;
    for (int p = 1; p <= longest_period && any(searching); ++p) {
      advance(system, x_);
      Lane distance(0.0);
      Lane to_start(0.0);
      Lane to_halfway(0.0);
      system.each_variable([&](int i) {
        distance = max(distance, magnitude(difference(system, i, x_[i], origin[i])));
        to_start = max(to_start, magnitude(difference(system, i, x_[i], earlier_[i])));
        to_halfway = max(to_halfway, magnitude(difference(system, i, x_[i], earlier_[system.size() + i])));
      });
      from_start = from_start | (searching & (to_start <= size * Lane(near_cycle)));
      from_halfway = from_halfway | (searching & (to_halfway <= size * Lane(near_cycle)));
      remaining = remaining * contraction;
      const Lane damping = Lane(1.0) - remaining;
      period = select((period == zero) & (distance <= size * Lane(4 * tolerance)), Lane(p), period);
      ambiguous = ambiguous |
                  ((period == zero) &
                   (distance * max(Lane(rounding / widest_alternation), damping) <= size * Lane(rounding)));
      searching = searching & !(distance <= size * max(Lane(at_rest), damping * Lane(tolerance)));
    }
    findings.period = select(asked & !searching & !ambiguous, period, zero);
    findings.settled_at_start = from_start & from_halfway;
    findings.settled_by_halfway = from_halfway;
  }

  typename S::Vector x_;
  Lane* earlier_;  // the states at the start of the measured steps, and halfway through
};

}  // namespace WS_TARGET
}  // namespace weightscape
