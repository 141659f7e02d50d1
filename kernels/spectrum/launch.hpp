#pragma once

#include "kernels/observe/observers.hpp"
#include "kernels/system/launch.hpp"
#include "kernels/tangent/request.hpp"

namespace weightscape {

enum class Status : std::uint8_t {
  ok = 0,
  diverged = 1,
  collapsed = 2,
  skipped = 3,
  stiff = 4,
  pending = 255
};

enum class Regime : std::uint8_t { stable = 0, marginal = 1, chaotic = 2, missing = 255 };

// Why a kernel cannot vouch for a cell, as bits. The host then computes it again by a more careful method.
struct Doubt {
  // A product overflowed or underflowed, or a short cut lost too many digits.
  static constexpr unsigned lost_digits = 1;
  // A tangent vector shrank to about its own rounding, so it may truly be zero.
  static constexpr unsigned cancelled = 2;
  // A tangent vector that was not computed may belong among those that grow fastest.
  static constexpr unsigned too_few_vectors = 4;
  // Some variables had almost no part in the tangent vectors, so their growth may have gone unseen.
  static constexpr unsigned unexplored = 8;
  // The orbit reached a cycle only in the second half of the measured steps.
  static constexpr unsigned settled_late = 16;
  // The largest exponent varied too slowly for the blocks of the run to be independent. Only a longer run
  // helps.
  static constexpr unsigned correlated = 32;
};

inline constexpr std::int16_t missing_count = -1;
// A shorter run is reported as it went, even if it settles late, since it need not span a cycle.
inline constexpr int least_steps_to_settle = 4 * longest_period;

// What follows from a cell's exponents and its observers' findings.
template <template <class> class Array>
struct VerdictFields {
  Array<Status> status;
  Array<Regime> regime;
  Array<double> dimension, entropy;
  Array<std::uint8_t> doubts;  // bits of Doubt
  Array<double> last_state;

  static void each_field(const auto& visit, auto&... groups) {
    visit(FieldInfo{"status", "status (0 ok, 1 diverged, 2 collapsed, 255 pending)"}, groups.status...);
    visit(FieldInfo{"regime", "regime (0 stable, 1 marginal, 2 chaotic)"}, groups.regime...);
    visit(FieldInfo{"kaplan_yorke", "Kaplan-Yorke dimension"}, groups.dimension...);
    visit(FieldInfo{"ks_entropy", "sum of the positive exponents (nats per step)"}, groups.entropy...);
    visit(FieldInfo{"doubts", ""}, groups.doubts...);
    visit(FieldInfo{"last_state", "", true}, groups.last_state...);
  }
};

template <template <class> class Array>
using CellFields = FieldGroups<Array, VerdictFields, ObserverFields>;

struct SpectrumLaunch;

// A CPU's loop over one segment, compiled for the study. `state` has the address of each lane that it uses.
using LoopFunction = void (*)(void* const* state, int count, const void* numbers, const double* input);
inline constexpr int most_loop_lanes = 160;

struct LoopCode {
  LoopFunction transient, measured;
};

class LoopCompiler {
 public:
  // Null where compiling would not pay. The kernel's own loop gives the same bits.
  [[nodiscard]] virtual LoopCode code_for(const SpectrumLaunch& launch, const CpuLanes& lanes) const = 0;

 protected:
  ~LoopCompiler() = default;
};

// Advances each cell from iteration `from` to `to`, both ends of segments. It starts the cells if `from` is
// 0, and writes their results if `to` ends the run.
struct SpectrumLaunch : SystemLaunch, CellFields<Pointer> {
  Schedule schedule;
  std::int64_t from, to;
  const double* input;  // from iteration `from` on, or null
  double escape;
  bool may_escape;  // false where the system confines its own state
  bool frozen;      // the drive is held at a level
  double frozen_level;
  FrameOptions frame;
  const LoopCompiler* loop_compiler;  // in the host's memory, or null
  LoopCode loop;                      // which a CPU's launch fills in
  SpectrumRequest whole, conditional;
};

}  // namespace weightscape
