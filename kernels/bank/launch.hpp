#pragma once

// The chaotic resonance memory's launches. Variable 0 is the transmitted one.

#include "kernels/system/launch.hpp"

namespace weightscape {

struct Presentation {
  int period;
  int settle;                // the first steps, which a unit does not count
  bool to_filters;           // the units are filters, and the system is theirs: see FilterState
  double noise_variance;     // fixed, and
  double noise_share;        // as a share of the signal's power
  double least_noise_share;  // that a filter assumes
  bool random_start;
  const double* input;  // or null
  int inputs;           // values a step
  double escape;
};

// A signal is period + 1 samples, and then their mean square.
WS_INLINE constexpr int signal_length(int period) { return period + 2; }

// The variables of a filter for a system of n. The first n are the mean of its estimate.
struct FilterState {
  int n;

  [[nodiscard]] WS_INLINE constexpr int covariance(int i, int j) const {
    return i < j ? n + j * (j + 1) / 2 + i : n + i * (i + 1) / 2 + j;
  }
  [[nodiscard]] WS_INLINE constexpr int noise() const { return covariance(n, 0); }  // its variance
  // Before a step, the sample that follows it. After it, that sample's term of the score.
  [[nodiscard]] WS_INLINE constexpr int sample() const { return noise() + 1; }
  [[nodiscard]] WS_INLINE constexpr int count() const { return sample() + 1; }
};

// How a unit's non-zero weights differ from its prototype's.
struct WeightErrors {
  std::uint64_t seed;
  double quantum;                // they are rounded to multiples of this, unless it is 0,
  double mismatch;               // and then get Gaussian error of this size,
  double relative_mismatch = 0;  // and of this share of their own
  std::int64_t chip = 0;         // each has its own errors

  [[nodiscard]] WS_INLINE bool has_mismatch() const { return mismatch != 0 || relative_mismatch != 0; }
  [[nodiscard]] WS_INLINE bool are_none() const { return quantum == 0 && !has_mismatch(); }
};

// How a receiver has followed its transmitter since it was switched on. A gap is the largest distance between
// them in any response variable.
struct SyncRecord {
  double first_gap;
  double steps_apart;         // until the gap was last above the threshold
  double worst_gap, squares;  // once settled; the squares are summed over the steps and response variables
  double size;                // of the transmitter's state
};

// Feeds each system's drive, with noise, to a copy of it, from step `from` to `to`. The copy starts from 0
// at step `switch_on`, and counts as settled from step `settled` on.
struct ReceiverLaunch : SystemLaunch {
  std::int64_t from, to;
  std::int64_t switch_on, settled;
  const double* input;  // V u(t) from step `from` on, or null
  const double* noise;  // noise_length values, a power of two, used in turn
  int noise_length;
  bool relative_noise;  // it is a share of the size of the state
  WeightErrors weight_errors;
  const std::int64_t* error_numbers;
  int compared;  // the variables from the response on, up to this one
  double threshold;
  SyncRecord* records;  // kept up from launch to launch
};

// Makes the noisy signal of each point. `signals` holds them in the run's precision, at signal_index.
struct TransmitLaunch : SystemLaunch {
  Presentation presentation;
  std::uint64_t seed;
  const std::int64_t* numbers;  // which key each presentation's start and noise
  double* carried;              // if not null, the state from which the one point starts, and where it ends
  const double* recorded;       // if not null, period + 1 samples for each point, which are its signal
  void* signals;
  std::int64_t first_signal, signal_count;  // where these points' signals lie among all
  std::uint8_t* diverged;
};

// A CPU's loop over one presentation to a batch of new units, compiled for the study. `sum` is their limit,
// and becomes their score.
using ListenFunction = void (*)(void* sum, const void* signal, const void* numbers, const double* input);

struct PairLaunch;
struct RecallLaunch;

class ListenCompiler {
 public:
  // Null where compiling would not pay. The kernel's own loop gives the same bits.
  [[nodiscard]] virtual ListenFunction code_for(const PairLaunch& launch, const CpuLanes& lanes) const = 0;
  [[nodiscard]] virtual ListenFunction code_for(const RecallLaunch& launch, const CpuLanes& lanes) const = 0;

 protected:
  ~ListenCompiler() = default;
};

// Any launch whose points are units.
struct UnitLaunch : SystemLaunch {
  Presentation presentation;
  WeightErrors weight_errors;
  const std::int64_t* unit_numbers;  // which name the units and key their weight errors; null for their rows
  const ListenCompiler* loop_compiler;  // in the host's memory, or null
  ListenFunction loop;                  // which a CPU's launch fills in
};

// The error of each unit (points) for its own pattern, in each of some trials that all units share. The
// trials are dealt into groups; one launch batch takes one batch of units through one group.
struct PairLaunch : UnitLaunch {
  const double* patterns;
  int trials, group_size;
  const double* starts;  // trial by variable
  const double* noise;   // trial by sample, standard normal
  double* errors;        // unit by trial
};

// How some units have answered one presentation.
struct Match {
  double best_error = __builtin_huge_val();
  double winner_error = __builtin_huge_val();
  std::int32_t best_unit = -1;
  std::int32_t winner = -1;
  std::int32_t fired = 0;
  bool own_fired = false;
};

// Presents signals to the units at positions [first_unit, end_unit) of the points. Their batches are dealt
// into slices, and the presentations into groups; one launch batch takes one slice through one group.
struct RecallLaunch : UnitLaunch {
  const double* tolerances;
  std::int64_t first_unit, end_unit;
  int slices, group_size;
  // If not 0, each presentation has so many units of its own, in whole batches, and the positions are among
  // those.
  std::int64_t units_each;
  // A wide pattern has several signals in a row, and the points hold all units for each of them in turn.
  int parts;

  const void* signals;
  int presentations;
  const std::int32_t* own_units;  // or null
  Match* matches;                 // slice by presentation, kept up from launch to launch

  // Any of these makes every unit run to the end.
  double* errors;   // presentation by unit, or null
  double* trace;    // presentation by unit by part by step, or null
  double* carried;  // unit by variable, or null. It needs a single group.

  [[nodiscard]] WS_INLINE bool has_whole_runs() const {
    return errors != nullptr || trace != nullptr || carried != nullptr;
  }
};

inline namespace WS_TARGET {

// Lower error wins, and then lower index.
WS_INLINE bool beats(double error, std::int32_t unit, double other_error, std::int32_t other_unit) {
  return error < other_error || (error == other_error && unit < other_unit);
}

WS_INLINE void merge(Match& into, const Match& other) {
  if (beats(other.best_error, other.best_unit, into.best_error, into.best_unit)) {
    into.best_error = other.best_error;
    into.best_unit = other.best_unit;
  }
  if (beats(other.winner_error, other.winner, into.winner_error, into.winner)) {
    into.winner_error = other.winner_error;
    into.winner = other.winner;
  }
  into.fired += other.fired;
  into.own_fired = into.own_fired || other.own_fired;
}

}  // namespace WS_TARGET
}  // namespace weightscape
