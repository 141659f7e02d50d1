#pragma once

#include "kernels/observe/observer.hpp"

namespace weightscape::inline WS_TARGET {

// The lanes among `confined` in which no variable is beyond the bound, or NaN.
template <System S, class Lane = typename S::Lane>
WS_INLINE MaskOf<Lane> still_confined(MaskOf<Lane> confined, const S& system, const typename S::Vector& x,
                                      double bound) {
  const Lane limit(bound);
  system.each_variable([&](int i) { confined = confined & (magnitude(x[i]) <= limit); });
  return confined;
}

// Whether the orbit has diverged. Where the system confines its own state, only a NaN can show that, and it
// stays one until the end of the segment.
template <System S>
class Escape : public Observer {
  using Lane = typename S::Lane;

 public:
  WS_INLINE Escape(const S& /*system*/, Arena& /*arena*/) : confined_(every_lane<Lane>(true)) {}

  WS_INLINE void resume(const Escape& earlier) { confined_ = earlier.confined_; }
  WS_INLINE void each_loop_lane(const auto& visit) { visit(confined_); }
  [[nodiscard]] WS_INLINE bool wants_more() const { return any(confined_); }

  template <bool Plain>
  WS_INLINE void after_step(const auto& run, bool /*measuring*/) {
    if (!Plain && run.launch.may_escape) after_segment(run);
  }

  WS_INLINE void after_segment(const auto& run) {
    confined_ = still_confined(confined_, run.system, run.x, run.launch.escape);
  }

  WS_INLINE void finish(const auto& /*run*/, const auto& /*batch*/, Findings<Lane>& findings) const {
    findings.confined = confined_;
  }

 private:
  MaskOf<Lane> confined_;
};

}  // namespace weightscape::inline WS_TARGET
