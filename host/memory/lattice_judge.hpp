#pragma once

// Whether a lattice is recalled often enough, on enough chips.
//
// In a large lattice nearly every miss goes to a near unit. So its trials are against each pattern's
// neighbours alone, and the rate of the other misses, which trials against the whole bank show, is added.

#include "host/memory/lattice_trials.hpp"

namespace weightscape {

inline constexpr double allowed_misses = 0.01;
// With more than this beyond its neighbours, a lattice is too large for them to speak for it.
inline constexpr double most_distant_misses = 0.006;
inline constexpr double deviations_for_95 = 1.96;

class LatticeJudge {
 public:
  struct Criterion {
    Purpose purpose = Purpose::lattice_check;  // a search pools the chips, and takes fewer trials
    double deviations = 0;                     // of the bound that must be within the limit
    bool by_winner = false;
    double yield = 0;  // 0 for memory.yield
  };

  explicit LatticeJudge(LatticeTrials& trials);

  [[nodiscard]] LatticeTrials& trials() const { return trials_; }
  [[nodiscard]] const MemorySpec& memory() const { return trials_.memory(); }
  [[nodiscard]] int chips() const { return memory().has_mismatch() ? memory().chips : 1; }
  // 0 for a lattice so small that the whole bank costs little more.
  [[nodiscard]] std::int64_t neighbours_in(const Lattice& lattice) const;

  // Roughly how often the best unit is wrong, by the search's own trials.
  Rate rough_misses(const Lattice& lattice);
  bool passes(const Lattice& lattice, const Criterion& criterion);
  // The share of misses on each chip, after all the trials, from the least.
  std::vector<double> misses_by_chip(const Lattice& lattice);
  // How many chips must pass.
  [[nodiscard]] int chips_needed(const Criterion& criterion) const;

  // The misses that only units beyond the neighbours cause, in as many trials as so many operations allow.
  Rate distant_misses(const Lattice& lattice, Purpose purpose, double operations, std::int64_t least_trials);
  // Adds these to every later verdict.
  void allow_for(const Rate& distant) { distant_ = distant; }
  void use_whole_banks() { neighbours_ = most_units; }

 private:
  Rate misses_on(const Lattice& lattice, const Criterion& criterion, std::optional<int> chip);
  [[nodiscard]] double bound_of(const Lattice& lattice, const Rate& near, double deviations) const;

  LatticeTrials& trials_;
  std::int64_t neighbours_;
  std::optional<Rate> distant_;
};

// Trials stop early only this far from the limit, where looking many times does little harm.
inline constexpr double decisive_deviations = 3.5;

}  // namespace weightscape
