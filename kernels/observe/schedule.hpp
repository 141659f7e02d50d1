#pragma once

#include <cstdint>

#include "kernels/portability.hpp"

namespace weightscape {

// Iteration t carries the tangent vectors through step t - 1 and then takes the orbit's step t, so a run has
// one iteration more than it has steps. Iterations are cut into segments that depend on the study alone.
struct Schedule {
  std::int64_t warm_up;  // the transient + 1
  std::int64_t steps;
  std::int64_t blocks;
  std::int64_t longest_segment;
};

inline namespace WS_TARGET {

WS_INLINE std::int64_t run_end(const Schedule& schedule) { return schedule.warm_up + schedule.steps; }

WS_INLINE std::int64_t block_start(const Schedule& schedule, std::int64_t block) {
  return schedule.warm_up + block * schedule.steps / schedule.blocks;
}

// -1 in the transient.
WS_INLINE std::int64_t block_at(const Schedule& schedule, std::int64_t t) {
  return t < schedule.warm_up ? -1 : ((t - schedule.warm_up + 1) * schedule.blocks - 1) / schedule.steps;
}

// The measured steps before the block that starts their second half.
WS_INLINE std::int64_t first_half(const Schedule& schedule) {
  return block_start(schedule, schedule.blocks / 2) - schedule.warm_up;
}

WS_INLINE std::int64_t segment_end(const Schedule& schedule, std::int64_t t) {
  return min(t + schedule.longest_segment, block_start(schedule, block_at(schedule, t) + 1));
}

}  // namespace WS_TARGET
}  // namespace weightscape
