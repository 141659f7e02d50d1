#pragma once

// Gaussian elimination of a frame, by columns and in place: it becomes the L of a row-pivoted L U. Each lane
// has its own pivots, so no rows are swapped.

#include "kernels/lanes/elementary.hpp"
#include "kernels/model/matrix.hpp"

namespace weightscape::inline WS_TARGET {

template <class Lane>
WS_INLINE Lane bounded_power(const Lane& exponent, int least = -Limits<Lane>::bias) {
  return power_of_two(smaller(Lane(Limits<Lane>::bias), larger(Lane(least), exponent)));
}

template <class Lane>
struct Elimination {
  Columns<Lane> frame;
  int count;
  MaskOf<Lane> lanes;  // the others keep their bits
  const Lane* depth;   // row i counts 2^depth[i] times; or null
  bool seeks_faint;
  Lane* multipliers;         // scratch, for two columns
  Lane *growth, *doublings;  // each column's pivot multiplies its growth * 2^doublings
};

template <class Lane>
struct Pivots {
  Lane alive;            // how many were not 0
  Lane highest, lowest;  // of those
  MaskOf<Lane> faint;    // an entry was lost in the rounding of its column's pivot
};

// N is the columns' length, or 0. With Deep there are depths; lanes in which they are all 0 get the same bits
// either way.
template <int N, bool Deep, class Lane, class Team>
class Eliminator {
  using Mask = MaskOf<Lane>;
  using L = Limits<Lane>;

 public:
  WS_INLINE Eliminator(const Elimination<Lane>& task, Team team)
      : task_(task), team_(team), frame_{task.frame.data, N > 0 ? N : task.frame.rows, task.frame.capacity} {}

  WS_INLINE Pivots<Lane> run() {
    if constexpr (N > 0) {
      run_unrolled();
    } else {
      run_in_loops();
    }
    team_.sync();
    return found_;
  }

 private:
  struct Pivot {
    Lane row, depth;
    Lane inverse, unit;  // 0 for a dead column
  };

  using Offsets = int[lane_count<Lane>];

  struct Entry {
    Lane value, size, row, depth;
  };

  // The next pivot is sought before the other columns are done, so that they fill the wait for it.
  WS_INLINE void run_unrolled() {
    if (task_.count == 0) return;
    Pivot pivot = take_pivot(0);
    for (int column = 0;; ++column) {
      Pack<Lane, N> multiplier;
      Pack<Mask, N> is_pivot;
      WS_UNROLL
      for (int i = 0; i < N; ++i) {
        is_pivot[i] = Lane(i) == pivot.row;
        frame_(i, column) = multiplier[i] =
            select(is_pivot[i], pivot.unit, frame_(i, column) * pivot.inverse);
      }
      const auto subtract_from = [&](Lane* x, const Lane& lead) {
        WS_UNROLL
        for (int i = 0; i < N; ++i) x[i] = mul_add(-multiplier[i], lead, x[i]);
      };
      // Masks give the pivot's row sooner, and offsets give it with less work.
      const auto masked_lead = [&](const Lane* x) {
        return join_pairs<N>([&](int i) { return only_where(is_pivot[i], x[i]); },
                             [](Lane a, Lane b) { return either(a, b); });
      };
      if (column + 1 == task_.count) return;
      constexpr bool by_offsets = N > 6;
      Offsets offsets;
      if constexpr (by_offsets) locate(pivot, offsets);
      subtract_from(&frame_(0, column + 1), masked_lead(&frame_(0, column + 1)));
      pivot = take_pivot(column + 1);
      for (int j = column + 2; j < task_.count; ++j) {
        Lane* x = &frame_(0, j);
        subtract_from(x, by_offsets ? only_where(task_.lanes, gather(x, offsets)) : masked_lead(x));
      }
    }
  }

  // Each column is taken from all those after it. A CPU does so for two at a time, which halves its stores.
  WS_INLINE void run_in_loops() {
    int column = 0;
    if constexpr (!on_gpu) {
      for (; column + 1 < task_.count; column += 2) {
        Offsets offsets[2];
        normalise(column, 0, offsets[0]);
        subtract<1, 1>(offsets, column + 1);
        normalise(column + 1, 1, offsets[1]);
        int j = column + 2;
        for (; j + 3 <= task_.count; j += 3) subtract<2, 3>(offsets, j);
        for (; j < task_.count; ++j) subtract<2, 1>(offsets, j);
      }
    }
    for (; column < task_.count; ++column) {
      Offsets offsets;
      normalise(column, 0, offsets);
      for (int j = column + 1 + team_.rank(); j < task_.count; j += team_.size()) subtract<1, 1>(&offsets, j);
    }
  }

  // The first, if they are as large.
  WS_INLINE static Entry larger_entry(const Entry& a, const Entry& b) {
    if constexpr (Deep) {
      const Mask better =
          a.size < select(a.size == Lane(0.0), b.size, b.size * bounded_power(b.depth - a.depth));
      return {select(better, b.value, a.value), select(better, b.size, a.size), select(better, b.row, a.row),
              select(better, b.depth, a.depth)};
    } else {
      const Mask better = a.size < b.size;
      return {select(better, b.value, a.value), larger(b.size, a.size), select(better, b.row, a.row),
              a.depth};
    }
  }

  [[nodiscard]] WS_INLINE Entry largest_entry(int column) const {
    const auto entry = [&](int i, const Lane& row) {
      return Entry{frame_(i, column), magnitude(frame_(i, column)), row, Deep ? task_.depth[i] : Lane(0.0)};
    };
    if constexpr (N > 0) {
      return join_pairs<N>([&](int i) { return entry(i, Lane(i)); },
                           [](const Entry& a, const Entry& b) { return larger_entry(a, b); });
    } else {
      Entry best = entry(0, Lane(0.0));
      Lane row(1.0);
      int i = 1;
      for (; !Deep && i + 1 < frame_.rows; i += 2, row = row + Lane(2.0))
        best = larger_entry(best, larger_entry(entry(i, row), entry(i + 1, row + Lane(1.0))));
      for (; i < frame_.rows; ++i, row = row + Lane(1.0)) best = larger_entry(best, entry(i, row));
      return best;
    }
  }

  // Finds the column's pivot, and counts it in the column's growth.
  WS_INLINE Pivot take_pivot(int column) {
    const Lane one(1.0);
    Entry pivot = largest_entry(column);
    for (int i = 0; task_.seeks_faint && i < frame_.rows; ++i) {
      const Lane size = magnitude(frame_(i, column));
      found_.faint =
          found_.faint | (task_.lanes & (Lane(0.0) < size) & (size < pivot.size * Lane(L::epsilon)));
    }
    if (!all_lanes_) {
      pivot.value = select(task_.lanes, pivot.value, one);
      pivot.size = select(task_.lanes, pivot.size, one);
      pivot.row = select(task_.lanes, pivot.row, -one);
    }
    const Mask alive = Lane(L::least_normal) <= pivot.size;
    found_.alive = found_.alive + only_where(alive, one);
    found_.highest = larger(found_.highest, pivot.size);
    found_.lowest = smaller(select(alive, pivot.size, found_.lowest), found_.lowest);
    if (team_.rank() == 0) {
      const Lane grown = task_.growth[column] * pivot.size;
      const Lane doublings = binary_exponent(grown);
      task_.growth[column] = grown * power_of_two(-doublings);
      task_.doublings[column] =
          task_.doublings[column] + (Deep ? doublings + only_where(task_.lanes, pivot.depth) : doublings);
    }
    return {pivot.row, pivot.depth, only_where(alive, one / pivot.value), only_where(alive, one)};
  }

  // Divides the column by its pivot, whose place it leaves in offsets. The quotients also go in a column of
  // multipliers.
  WS_INLINE void normalise(int column, int which, Offsets& offsets) {
    team_.sync();
    const Pivot pivot = take_pivot(column);
    team_.sync();
    Lane row(team_.rank());
    Lane* multipliers = task_.multipliers + which * frame_.rows;
    WS_UNROLL_TWICE
    for (int i = team_.rank(); i < frame_.rows; i += team_.size(), row = row + Lane(team_.size())) {
      const Lane m = multipliers[i] = select(row == pivot.row, pivot.unit, frame_(i, column) * pivot.inverse);
      frame_(i, column) = Deep ? m * bounded_power(only_where(task_.lanes, task_.depth[i] - pivot.depth)) : m;
    }
    team_.sync();
    locate(pivot, offsets);
  }

  WS_INLINE void locate(const Pivot& pivot, Offsets& offsets) const {
    to_integers(larger(Lane(0.0), pivot.row) * Lane(frame_.row_step() * static_cast<int>(sizeof(Lane))),
                offsets);
  }

  // Takes from the columns from j on what leaves a 0 in the rows of the last one or two pivots.
  template <int Rank, int Width>
  WS_INLINE void subtract(const Offsets* pivots, int j) const {
    const Lane* first = task_.multipliers;
    const Lane* second = first + frame_.rows;
    Pack<Lane, Width> lead[Rank];
    WS_UNROLL
    for (int c = 0; c < Width; ++c) {
      lead[0][c] = -only_where(task_.lanes, gather(&frame_(0, j + c), pivots[0]));
      if constexpr (Rank == 2)
        lead[1][c] = -only_where(
            task_.lanes, mul_add(gather(first, pivots[1]), lead[0][c], gather(&frame_(0, j + c), pivots[1])));
    }
    WS_UNROLL_TWICE
    for (int i = 0; i < frame_.rows; ++i) {
      const Lane a = first[i];
      const Lane b = Rank == 2 ? second[i] : a;
      WS_UNROLL
      for (int c = 0; c < Width; ++c) {
        const Lane once = mul_add(a, lead[0][c], frame_(i, j + c));
        frame_(i, j + c) = Rank == 2 ? mul_add(b, lead[Rank - 1][c], once) : once;
      }
    }
  }

  const Elimination<Lane> task_;
  Team team_;
  const Columns<Lane> frame_;
  const bool all_lanes_ = !any(!task_.lanes);
  Pivots<Lane> found_{Lane(0.0), Lane(0.0), Lane(infinity), every_lane<Lane>(false)};
};

template <int N, bool Deep, class Lane, class Team>
WS_OUTLINE Pivots<Lane> eliminate_with(const Elimination<Lane>& task, Team team) {
  return Eliminator<N, Deep, Lane, Team>(task, team).run();
}

}  // namespace weightscape::inline WS_TARGET
