#pragma once

#include "kernels/lanes/pack.hpp"

namespace weightscape::inline WS_TARGET {

struct BlockWeights {
  double per_step, per_step_before, weight;

  WS_INLINE BlockWeights(double steps_before, double length)
      : per_step(1 / length),
        per_step_before(steps_before > 0 ? 1 / steps_before : 0),
        weight(length * steps_before / (length + steps_before)) {}
};

// One exponent's growth in nats, summed in double whatever the run's precision, with the spread of its
// blocks' means by West's weighted update.
template <class Lane>
struct Tally {
  static constexpr int lanes = lane_count<Lane>;
  double open[lanes], total[lanes], squares[lanes];

  WS_INLINE void clear() {
    for (int l = 0; l < lanes; ++l) open[l] = total[l] = squares[l] = 0;
  }

  WS_INLINE void add(Lane growth) {
    for (int l = 0; l < lanes; ++l) open[l] += lane_of(growth, l);
  }

  WS_INLINE void close_block(const BlockWeights block) {
    for (int l = 0; l < lanes; ++l) {
      const double surprise = open[l] * block.per_step - total[l] * block.per_step_before;
      squares[l] += surprise * surprise * block.weight;
      total[l] += open[l];
      open[l] = 0;
    }
  }
};

}  // namespace weightscape::inline WS_TARGET
