#pragma once

#include <weightscape/options.hpp>

#include "host/design/structure.hpp"
#include "host/device/devices.hpp"

namespace weightscape {

inline constexpr int points_per_effort = 32;

using api::Goal;

struct Guess {
  double score = 0;             // about the logarithm of the goal, less penalties
  std::vector<double> lattice;  // the counts that the capacity would have
  std::vector<double> spacing;  // for a like structure to have next; or empty
};

// A cheap, noisy stand-in for the goal, by which whole populations are ranked at once.
//
// At random points of the box it measures how far the prototype with the least error lies from the presented
// one. A lattice works if that is within half its spacing. It cannot see distant look-alikes, which only a
// run against the whole bank shows. Points that are not clearly chaotic and synchronising are penalised.
// Filters are judged by a RivalBench.
class Guide {
 public:
  Guide(Study base, DesignSpace space, Goal goal, const Devices& devices, Control& control)
      : base_(std::move(base)), space_(std::move(space)), goal_(goal), devices_(devices), control_(control) {}

  // All share the points, starts and noise that the seed gives. `effort` multiplies the number of points. An
  // effort of 0 is as 1, but with the paper's unit in place of a filter.
  [[nodiscard]] std::vector<Guess> judge(std::vector<Structure> population, std::uint64_t seed,
                                         int effort = 1) const;

 private:
  Study base_;
  DesignSpace space_;
  Goal goal_;
  const Devices& devices_;
  Control& control_;
};

}  // namespace weightscape
