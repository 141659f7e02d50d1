#pragma once

#include "host/job/snapshot.hpp"
#include "host/memory/bank.hpp"

namespace weightscape {

// A count of prototypes for each input.
using Lattice = std::vector<std::int64_t>;

// How often something happened.
struct Rate {
  double count = 0, trials = 0;

  [[nodiscard]] double value() const { return count / trials; }
  // Wilson's bound at this many standard deviations: the lower one if that is negative.
  [[nodiscard]] double bound(double deviations) const;
};

// What came of presenting a lattice's own prototypes to the whole of it.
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

  // `condition` names all that the scores depend on besides the lattice, the purpose and the tolerance.
  LatticeTrials(const Resonator& resonator, std::string condition, Snapshot& snapshot, const Devices& devices,
                Control& control)
      : resonator_(resonator),
        condition_(std::move(condition)),
        snapshot_(snapshot),
        devices_(devices),
        control_(control) {}

  [[nodiscard]] const MemorySpec& memory() const { return resonator_.memory(); }

  // It goes on to memory.trials presentations, unless `enough` says so sooner.
  Score score(const Lattice& lattice, Purpose purpose, Tolerance tolerance,
              const std::function<bool(const Score&)>& enough = {});

  std::function<void()> after_each_piece = [] {};

 private:
  std::vector<double> count_outcomes(const Lattice& lattice, const Units& units, Purpose purpose,
                                     Range trials);

  const Resonator& resonator_;
  std::string condition_;
  Snapshot& snapshot_;
  const Devices& devices_;
  Control& control_;
};

}  // namespace weightscape
