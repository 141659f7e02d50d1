#pragma once

#include "kernels/observe/observer.hpp"

namespace weightscape::inline WS_TARGET {

// Whether the orbit returns, to the bit, to an earlier state: the anchor. As in Brent's method (BIT 20, 176,
// 1980) the anchor moves on now and then, here each time that the blocks still to come have halved. So long
// cycles show in the first half of the run, and late ones at its end.
template <System S>
class ExactCycle : public Observer {
  using Lane = typename S::Lane;
  using Mask = MaskOf<Lane>;

 public:
  WS_INLINE ExactCycle(const S& system, Arena& arena)
      : anchor_(system.vector(arena.on_chip())),
        cycling_(every_lane<Lane>(false)),
        anchor_step_(arena.take<double>(lane_count<Lane>)) {}

  WS_INLINE void resume(const ExactCycle& earlier) {
    anchor_ = S::restored(anchor_, earlier.anchor_);
    cycling_ = earlier.cycling_;
  }

  WS_INLINE void each_loop_lane(const auto& visit) {
    each_part<Lane>(anchor_, visit);
    visit(cycling_);
  }

  template <bool Plain>
  WS_INLINE void after_step(const auto& run, bool measuring) {
    if (!measuring || !((on_gpu && !in_memory<S>) || any((run.x[0] == anchor_[0]) & !cycling_))) return;
    Mask returned = every_lane<Lane>(true);
    run.system.each_variable([&](int i) { returned = returned & (run.x[i] == anchor_[i]); });
    cycling_ = cycling_ | returned;
  }

  WS_INLINE void after_block(const auto& run, std::int64_t block) {
    const Schedule& schedule = run.launch.schedule;
    const std::int64_t left = schedule.blocks - block - 1;
    if (block >= 0 && (left == 0 || (left & (left - 1)) != 0)) return;
    run.system.assign(anchor_, run.x);
    const auto step = static_cast<double>(block_start(schedule, block + 1) - schedule.warm_up);
    const Lane cycling = select(cycling_, Lane(1.0), Lane(0.0));
    for (int l = 0; l < lane_count<Lane>; ++l) {
      if (lane_of(cycling, l) != 0) continue;
      if (run.team.rank() == 0) anchor_step_[l] = step;
      for (int k = run.team.rank(); k < run.launch.whole.computed; k += run.team.size())
        run.tallies[k].anchored[l] = run.tallies[k].total[l];
    }
  }

  WS_INLINE void finish(const auto& run, const auto& /*batch*/, Findings<Lane>& findings) const {
    findings.on_exact_cycle = cycling_ & every_lane<Lane>(run.is_autonomous());
    findings.exact_since = anchor_step_;
  }

 private:
  typename S::Vector anchor_;
  Mask cycling_;
  double* anchor_step_;
};

}  // namespace weightscape::inline WS_TARGET
