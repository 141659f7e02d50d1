#pragma once

#include "kernels/lanes/pack.hpp"

namespace weightscape::inline WS_TARGET {

struct BlockWeights {
  double per_step, per_step_before, weight;
  double has_predecessor;  // 0 or 1, since a branch would keep the loop over lanes from being vectorised

  WS_INLINE BlockWeights(double steps_before, double length)
      : per_step(1 / length),
        per_step_before(steps_before > 0 ? 1 / steps_before : 0),
        weight(length * steps_before / (length + steps_before)),
        has_predecessor(steps_before > 0 ? 1 : 0) {}
};

// One exponent's growth in nats, summed in double whatever the run's precision, with the spread of its
// blocks' means by West's weighted update.
template <class Lane>
struct Tally {
  static constexpr int lanes = lane_count<Lane>;
  double open[lanes], total[lanes], squares[lanes];
  double latest[lanes];         // the last block's mean
  double jumps[lanes];          // the squared differences of successive blocks' means, summed
  double anchored[lanes];       // the total when the orbit was first seen on an exact cycle
  double first_half[3][lanes];  // the total, squares and jumps halfway through the run

  WS_INLINE void clear() {
    for (int l = 0; l < lanes; ++l) open[l] = total[l] = squares[l] = latest[l] = jumps[l] = anchored[l] = 0;
    mark_halfway();
  }

  WS_INLINE void add(Lane growth) {
    for (int l = 0; l < lanes; ++l) open[l] += lane_of(growth, l);
  }

  WS_INLINE void close_block(const BlockWeights block) {
    for (int l = 0; l < lanes; ++l) {
      const double mean = open[l] * block.per_step;
      const double jump = (mean - latest[l]) * block.has_predecessor;
      jumps[l] += jump * jump;
      latest[l] = mean;
      const double surprise = mean - total[l] * block.per_step_before;
      squares[l] += surprise * surprise * block.weight;
      total[l] += open[l];
      open[l] = 0;
    }
  }

  WS_INLINE void mark_halfway() {
    for (int l = 0; l < lanes; ++l) {
      first_half[0][l] = total[l];
      first_half[1][l] = squares[l];
      first_half[2][l] = jumps[l];
    }
  }

  // Unless it was lost there.
  [[nodiscard]] WS_INLINE bool has_second_half(int lane) const { return first_half[0][lane] > -infinity; }

  // Leaves the second half alone, by undoing the update that joins two sets of blocks.
  WS_INLINE void drop_first_half(int lane, double first_steps, double second_steps) {
    total[lane] -= first_half[0][lane];
    const double surprise = total[lane] / second_steps - first_half[0][lane] / first_steps;
    const double between = surprise * surprise * BlockWeights(first_steps, second_steps).weight;
    squares[lane] = max(0.0, squares[lane] - first_half[1][lane] - between);
    jumps[lane] -= first_half[2][lane];
  }

  // How many times larger the variance of the mean is than if the blocks were independent. With a lag-one
  // correlation r that is (1 + r) / (1 - r), and at most the number of blocks. r comes from the mean square
  // successive difference (von Neumann, Ann. Math. Statist. 12, 367, 1941). For 32 independent blocks it is 0
  // +- 0.17, so it is believed only above 0.4.
  [[nodiscard]] WS_INLINE double inefficiency(int lane, double steps, double blocks) const {
    const double unlike = jumps[lane] * steps / (2 * blocks * squares[lane]);  // 1 - r
    return unlike < 0.6 ? min(blocks, 2 / unlike - 1) : 1;
  }

  // By batch means.
  [[nodiscard]] WS_INLINE double standard_error(int lane, double steps, double blocks) const {
    if (blocks < 2) return infinity;
    return square_root(squares[lane] / ((blocks - 1) * steps) * inefficiency(lane, steps, blocks));
  }
};

}  // namespace weightscape::inline WS_TARGET
