#pragma once

// Judges structures for filters. A filter that takes the wrong side of a fold pays dearly, so its error is
// too rough for a LocalFit. This counts misses instead, on a lattice so fine that a few hundred trials show
// them.

#include "host/bank/resonator.hpp"
#include "host/design/structure.hpp"

namespace weightscape {

class RivalBench {
 public:
  struct Verdict {
    std::vector<double> counts;   // along each input, of a lattice that would pass
    std::vector<double> spacing;  // a better one for the next try
  };

  // The study is an open one, with exact weights.
  RivalBench(const Study& study, const MemorySpec& chip, int inputs, int trials, Engine& random);

  // At the structure's spacing.
  [[nodiscard]] Verdict judge(Device& device, const Structure& structure, Control& control) const;

 private:
  // A unit that competes in one trial.
  struct Rival {
    std::vector<int> offset;  // in rows from the pattern
    double weight;            // the misses for which its win stands
    std::uint64_t errors;     // which key its mismatch
  };

  void draw_rivals(const std::vector<std::vector<int>>& nearest, Engine& random);

  Resonator resonator_;
  MemorySpec chip_;
  Shares patterns_;
  std::vector<Rival> rivals_;  // a block for each trial, which begins with the pattern's own unit
};

}  // namespace weightscape
