#pragma once

#include "kernels/model/model.hpp"

namespace weightscape {

enum class Status : std::uint8_t { ok = 0, diverged = 1, collapsed = 2, pending = 255 };

enum class Regime : std::uint8_t { stable = 0, marginal = 1, chaotic = 2, missing = 255 };

// Why a kernel cannot vouch for a cell, as bits. The host then computes it again by a more careful method.
struct Doubt {
  // A product overflowed or underflowed, or a short cut lost too many digits.
  static constexpr unsigned lost_digits = 1;
  // A tangent vector shrank to about its own rounding, so it may truly be zero.
  static constexpr unsigned cancelled = 2;
  // A tangent vector that was not computed may belong among those that grow fastest.
  static constexpr unsigned too_few_vectors = 4;
  // Some neurons had almost no part in the tangent vectors, so their growth may have gone unseen.
  static constexpr unsigned faded = 8;
  // The orbit reached a cycle only in the second half of the measured steps.
  static constexpr unsigned settled_late = 16;
  // The largest exponent varied too slowly for the blocks of the run to be independent. Only a longer run
  // helps.
  static constexpr unsigned correlated = 32;
};

inline constexpr std::int16_t missing_count = -1;
inline constexpr int longest_period = 64;
// A shorter run is reported as it went, even if it settles late, since it need not span a cycle.
inline constexpr int least_steps_to_settle = 4 * longest_period;

// The exponents of some diagonal blocks of the Jacobian, or of its response part.
struct SpectrumRequest {
  int reported;       // exponents written for each cell
  int rank;           // how many the blocks' structure lets be finite
  int computed;       // tangent vectors
  int size;           // neurons in the blocks
  int blocks;         // at most one for a small network
  unsigned outside;   // a bit for each neuron of a small network that is not in the block
  bool may_decouple;  // saturation could split a block into parts that do not feed each other
  // Null if the request is contiguous.
  const std::int16_t* neurons;
  const std::int16_t* block_of;  // each of those neurons, and then each tangent vector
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
  bool quick;        // a frame may take short cuts, and ask for a careful one
  bool finds_zeros;  // a frame's entry that cancels to within rounding becomes 0
  bool revives;      // after each segment, a frame's faint entries are raised
  bool frozen;
  double frozen_level;

  SpectrumRequest whole, conditional;
  double* dimension;
  double* entropy;
  std::int16_t* period;
  Status* status;
  Regime* regime;
  std::uint8_t* doubts;
  double* last_state;  // cell by neuron
};

inline namespace WS_TARGET {

// Whether the request is for one block of all the neurons from `first` on.
WS_INLINE bool is_contiguous(const SpectrumRequest& request, int first, const Model& model) {
  return request.blocks == 1 && first + request.size == model.size;
}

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
