#pragma once

// An observer measures something along an orbit, beside its spectra. docs/architecture.md shows how to write
// one.

#include "kernels/observe/schedule.hpp"
#include "kernels/system/system.hpp"
#include "kernels/tangent/tally.hpp"

namespace weightscape::inline WS_TARGET {

// What an observer sees.
template <System S, class Launch>
struct Run {
  const Launch& launch;
  const S& system;
  const typename S::Vector& x;
  Tally<typename S::Lane>* tallies;  // of the whole spectrum's launch.whole.computed exponents
  typename S::Team team;

  [[nodiscard]] WS_INLINE bool is_autonomous() const { return launch.input == nullptr && !launch.frozen; }
};

// What observers tell those after them, and the verdict on each cell.
template <class Lane>
struct Findings {
  MaskOf<Lane> confined;
  MaskOf<Lane> on_exact_cycle;
  const double* exact_since;  // in each lane: the measured step from which it was
  Lane period;                // or 0
  // From these moments of the measured steps on, the orbit was so near to its cycle that it had its
  // exponents.
  MaskOf<Lane> settled_at_start, settled_by_halfway;
};

// The hooks, which an observer hides with its own. It is built from (system, arena) at each launch, and the
// whole team calls each hook. It must also have each_loop_lane(visit), for every lane or mask that after_step
// uses.
struct Observer {
  // It is handed itself as the launch before left it.
  WS_INLINE void resume(const auto& /*earlier*/) {}
  // False once no lane can give a result any more.
  WS_INLINE static bool wants_more() { return true; }
  // Plain is true in a hinted loop.
  template <bool Plain>
  WS_INLINE void after_step(const auto& /*run*/, bool /*measuring*/) {}
  WS_INLINE void after_segment(const auto& /*run*/) {}
  // The transient counts as block -1.
  WS_INLINE void after_block(const auto& /*run*/, std::int64_t /*block*/) {}
  // Here it writes its fields.
  WS_INLINE void finish(const auto& /*run*/, const auto& /*batch*/, auto& /*findings*/) {}
};

template <class... Each>
struct ObserverList : Each... {
  WS_INLINE ObserverList(const auto& system, Arena& arena) : Each(system, arena)... {}

  WS_INLINE void resume(const ObserverList& earlier) {
    (static_cast<Each&>(*this).resume(static_cast<const Each&>(earlier)), ...);
  }
  [[nodiscard]] WS_INLINE bool wants_more() const {
    return (static_cast<const Each&>(*this).wants_more() && ...);
  }
  // In the order of the list.
  WS_INLINE void each(const auto& visit) { (visit(static_cast<Each&>(*this)), ...); }
};

}  // namespace weightscape::inline WS_TARGET
