#pragma once

#include "host/memory/lattice_judge.hpp"

namespace weightscape {

// The lattices that lead from one unit through a given shape and beyond, one more row at a time, each as near
// to its proportions as it can be.
class LatticeChain {
 public:
  LatticeChain(const std::vector<double>& shape, std::int64_t most_units);

  [[nodiscard]] std::int64_t size() const { return std::ssize(steps_) + 1; }
  [[nodiscard]] Lattice at(std::int64_t index) const;
  // The last one with at most this many units.
  [[nodiscard]] std::int64_t index_for(std::int64_t units) const;
  // The last one that passes, to within 1% of its units, searching from a guess; -1 if none does.
  [[nodiscard]] std::int64_t last_passing(std::int64_t guess,
                                          const std::function<bool(const Lattice&)>& passes) const;

 private:
  std::size_t inputs_;
  std::vector<std::int32_t> steps_;  // the input that gains a row
};

struct MeasuredCapacity {
  Lattice lattice;      // zeros if not even one unit is recalled
  double accuracy = 0;  // on the worst of the chips that are needed
  double yield = 0;     // the share of the chips that hold it
  std::int64_t whole_bank_trials = 0;
  std::int64_t low = 0, high = 0;
  bool at_limit = false;  // memory.max_units ended the search
};

// The largest lattice whose prototypes find their own unit best 99 times in 100. One set of trials chooses
// its proportions, and a fresh one its size, so that the choice does not flatter the result.
// Where accuracy does not fall steadily with the counts, larger lattices are then tried one by one.
MeasuredCapacity measure_capacity(LatticeJudge& judge);

// The same by the winner, with calibrated tolerances, from lattices of these proportions.
std::int64_t measure_firing_capacity(LatticeJudge& judge, const Lattice& shape);

// The capacity at the yields 1 / memory.chips, 2 / memory.chips and so on, from lattices like the measured
// one.
std::vector<std::int64_t> capacity_by_yield(LatticeJudge& judge, const Lattice& measured);

// About the largest lattice that passes the search's own trials, from a guess at its counts.
Lattice rough_lattice(LatticeJudge& judge, std::vector<double> guess);

LatticeChain chain_through(const Lattice& lattice, std::int64_t most_units);

}  // namespace weightscape
