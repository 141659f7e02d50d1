#pragma once

#include <set>

#include "host/job/snapshot.hpp"
#include "host/memory/bank.hpp"
#include "host/memory/lattice.hpp"

namespace weightscape {

// How often something happened.
struct Rate {
  double count = 0, trials = 0;

  [[nodiscard]] double value() const { return count / trials; }
  // Wilson's bound at this many standard deviations: the lower one if that is negative.
  [[nodiscard]] double bound(double deviations) const;
};

// What came of presenting a lattice's own prototypes to it.
struct Score {
  Rate wrong_best, wrong_winner;
  Rate silent;                   // the prototype's own unit did not fire
  Rate false_alarm;              // some other unit fired
  std::vector<double> confused;  // for each input, how often the best unit was wrong along it
};

// Scores lattices by recall. The snapshot keeps every piece of work, so none is done twice, even by a job
// that was killed.
class LatticeTrials {
 public:
  // With Tolerance::none, no unit fires, which is the fastest.
  enum class Tolerance : std::uint8_t { none, study, calibrated };

  struct Test {
    Purpose purpose;
    Tolerance tolerance = Tolerance::none;
    std::optional<int> chip{};    // or else each piece of the trials has another, which needs Tolerance::none
    std::int64_t neighbours = 0;  // the units that compete for each pattern; 0 for the whole bank
    std::int64_t trials = 0;      // 0 for memory.trials
  };

  // `condition` names all that the scores depend on besides the lattice and the test.
  LatticeTrials(const Study& study, std::string condition, Snapshot& snapshot, const Devices& devices,
                Control& control)
      : resonator_(study),
        box_(study),
        condition_(std::move(condition)),
        snapshot_(snapshot),
        devices_(devices),
        control_(control) {}

  [[nodiscard]] const Resonator& resonator() const { return resonator_; }
  [[nodiscard]] const MemorySpec& memory() const { return resonator_.memory(); }
  [[nodiscard]] const LatticeBox& box() const { return box_; }
  // The presentations to one unit that all the different scores so far stand for.
  [[nodiscard]] double work() const { return work_; }
  // How many presentations to the whole lattice take about so many operations, within these bounds.
  [[nodiscard]] std::int64_t affordable_trials(const Lattice& lattice, double operations,
                                               std::int64_t least) const;

  // It goes on to the test's trials, unless `enough` says so sooner.
  Score score(const Lattice& lattice, const Test& test, const std::function<bool(const Score&)>& enough = {});

  std::function<void()> after_each_piece = [] {};

 private:
  class Rivals;

  [[nodiscard]] std::string name_of(const Lattice& lattice, const Test& test) const;
  void set_tolerances(Units& units, Tolerance tolerance, int chip, bool shares_them);
  std::vector<double> count_outcomes(const Lattice& lattice, const Rivals& rivals, Purpose purpose, int chip,
                                     Range trials);

  Resonator resonator_;
  LatticeBox box_;
  std::string condition_;
  Snapshot& snapshot_;
  const Devices& devices_;
  Control& control_;
  std::set<std::string> pieces_;
  double work_ = 0;
};

}  // namespace weightscape
