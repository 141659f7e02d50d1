#pragma once

#include "kernels/model/model.hpp"

namespace weightscape {

enum class Status : std::uint8_t {
  ok = 0,
  diverged = 1,
  collapsed = 2,
  // A kernel that cannot vouch for a cell asks for a more careful one. These two never reach a result.
  needs_frame = 253,
  needs_all_columns = 254,
  pending = 255,
};

inline constexpr std::int16_t missing_count = -1;
inline constexpr int longest_period = 64;

// One spectrum of a cell: that of the whole Jacobian, or of its response block.
struct SpectrumRequest {
  int reported;  // exponents written for each cell
  int rank;      // how many the block's structure lets be finite
  int computed;  // the lesser of the two
  double* exponents;
  double* errors;
  std::int16_t* positive_count;
  double* growth;  // in nats: cell by reported exponent by block, or null
};

// Iteration t carries the tangent vectors through step t - 1 and then takes the orbit's step t, so a run has
// one iteration more than it has steps. Iterations are cut into segments that depend on the study alone.
struct Schedule {
  std::int64_t warm_up;  // the transient + 1
  std::int64_t steps;
  std::int64_t blocks;
  std::int64_t longest_segment;
};

// Advances each cell from iteration `from` to `to`, both ends of segments. It starts the cells if `from` is
// 0, and writes their results if `to` ends the run.
struct SpectrumLaunch : NetworkLaunch {
  Schedule schedule;
  std::int64_t from, to;
  const double* input;  // V u(t) from iteration `from` on, or null
  double escape;
  bool may_escape;  // false where the activations confine the state
  // The textbook network, x' = tanh(W x + b), with its whole spectrum and none of the options. Its loop has a
  // copy without branches.
  bool plain;
  bool quick;  // a frame may take short cuts, and ask for a careful one
  bool frozen;
  double frozen_level;

  SpectrumRequest whole, conditional;
  double* dimension;
  double* entropy;
  std::int16_t* period;
  Status* status;
  double* last_state;  // cell by neuron, or null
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

WS_INLINE std::int64_t segment_end(const Schedule& schedule, std::int64_t t) {
  return lesser(t + schedule.longest_segment, block_start(schedule, block_at(schedule, t) + 1));
}

}  // namespace WS_TARGET
}  // namespace weightscape
