#pragma once

// Gaussian elimination of a frame, by columns and in place: it becomes the L of a row-pivoted L U. Each lane
// has its own pivots, so no rows are swapped.

#include "kernels/lanes/elementary.hpp"
#include "kernels/lanes/matrix.hpp"
#include "kernels/tangent/cancellation.hpp"
#include "kernels/tangent/doubts.hpp"

namespace weightscape::inline WS_TARGET {

template <class Lane>
struct Elimination {
  Columns<Lane> frame;
  int count;
  MaskOf<Lane> lanes;  // the others keep their bits
  const Lane* depth;   // row i counts 2^depth[i] times; or null
  bool seeks_negligible;
  Lane* multipliers;         // scratch for two columns, with depths
  Lane *growth, *doublings;  // each column's pivot multiplies its growth * 2^doublings
  Lane* terms = nullptr;     // laid out as the frame, to find zeros: see cancellation.hpp. It needs depths.
};

template <class Lane>
struct Pivots {
  Lane alive;               // how many were not 0
  Lane highest, lowest;     // of those
  MaskOf<Lane> negligible;  // an entry was below negligible_share of its column's pivot
};

// N is the columns' length, or 0. With Deep there are depths; lanes in which they are all 0 get the same bits
// either way.
template <int N, bool Deep, class Lane, class Team>
class Eliminator {
  using Mask = MaskOf<Lane>;
  using L = Limits<Lane>;
  static constexpr int length = N > 0 ? N : 1;

 public:
  using PivotRows = Pack<Mask, length>[length];

  WS_INLINE Eliminator(const Elimination<Lane>& task, Team team)
      : task_(task),
        team_(team),
        frame_{task.frame.data, N > 0 ? N : task.frame.rows, task.frame.capacity, task.frame.pitch} {}

  WS_INLINE Pivots<Lane> run() {
    if constexpr (N > 0) {
      PivotRows rows;
      for (int column = 0; column < task_.count; ++column) take(column, pack<N>(&frame_(0, column)), rows);
    } else {
      run_in_loops();
    }
    team_.sync();
    return found_;
  }

  // Puts x in the place of the next column. It stays in registers while those before it are taken from it,
  // and masks find their pivots' rows.
  WS_INLINE void take(int column, Pack<Lane, length> x, PivotRows& is_pivot) {
    for (int before = 0; before < column; ++before) {
      const Lane lead = join_pairs<N>([&](int i) { return only_where(is_pivot[before][i], x[i]); },
                                      [](Lane a, Lane b) { return either(a, b); });
      for_each_index<N>([&](auto index) {
        constexpr int i = decltype(index)::value;
        x[i] = mul_add(-frame_(i, before), lead, x[i]);
      });
    }
    Pivot pivot = furthest_in(x);
    if (task_.seeks_negligible)
      for_each_index<N>([&](auto i) { seek_negligible(x[decltype(i)::value], pivot); });
    invert(pivot);
    Mask seen = !task_.lanes;
    for_each_index<N>([&](auto index) {
      constexpr int i = N - 1 - decltype(index)::value;
      const Mask same = x[i] == pivot.value;
      is_pivot[column][i] = same & !seen;
      seen = seen | same;
      frame_(i, column) = select(same, pivot.unit, x[i] * pivot.inverse);
    });
    count(column, pivot);
  }

  [[nodiscard]] WS_INLINE const Pivots<Lane>& found() const { return found_; }

 protected:
  // The entry of the largest size. Of several, it is a positive one, and the last.
  struct Pivot {
    Lane value, size;
    Lane row, depth;     // if the search tells
    Lane inverse, unit;  // 0 for a dead column
  };

  using Offsets = int[lane_count<Lane>];

  // Otherwise the row is found as the column is divided, which takes fewer operations.
  static constexpr bool search_tells_row = Deep || on_gpu;

  // Each column is taken from all those after it. A CPU does so for two at a time, which halves its stores.
  WS_INLINE void run_in_loops() {
    const bool finds_zeros = Deep && task_.terms != nullptr;
    if (on_gpu || finds_zeros) {
      for (int column = 0; column < task_.count; ++column) {
        Offsets offsets;
        team_.sync();
        normalise(column, take_pivot(column), offsets);
        for (int j = column + 1 + team_.rank(); j < task_.count; j += team_.size()) {
          subtract<1, 1>(column, &offsets, j);
          if (finds_zeros) drop_rounding(column, offsets, j);
        }
      }
    } else if (task_.count > 0) {
      Pivot pivot = take_pivot(0);
      for (int column = 0;; column += 2) {
        Offsets offsets[2];
        normalise(column, pivot, offsets[0]);
        if (column + 1 == task_.count) return;
        subtract<1, 1>(column, offsets, column + 1);
        normalise(column + 1, take_pivot(column + 1), offsets[1]);
        int j = column + 2;
        if (j == task_.count) return;
        const int odd = (task_.count - j) % 3;
        if (odd == 1) subtract<2, 1>(column, offsets, j);
        if (odd == 2) subtract<2, 2>(column, offsets, j);
        if (odd == 0) subtract<2, 3>(column, offsets, j);
        pivot = take_pivot(j);
        for (j += odd == 0 ? 3 : odd; j < task_.count; j += 3) subtract<2, 3>(column, offsets, j);
      }
    }
  }

  WS_INLINE static Pivot pivot_of(const Lane& value) {
    Pivot pivot{};
    pivot.value = value;
    pivot.size = magnitude(value);
    return pivot;
  }

  WS_INLINE static Pivot further(const Lane& highest, const Lane& lowest) {
    return pivot_of(select(highest < -lowest, lowest, highest));
  }

  template <int Length>
  WS_INLINE static Pivot furthest_in(const Pack<Lane, Length>& x) {
    const auto entry = [&](int i) { return x[i]; };
    return further(join_pairs<Length>(entry, [](Lane a, Lane b) { return max(a, b); }),
                   join_pairs<Length>(entry, [](Lane a, Lane b) { return min(a, b); }));
  }

  // The threads of a warp each look at some rows.
  [[nodiscard]] WS_INLINE Pivot search_together(int column) const {
    const int first = team_.rank() & (team_.width() - 1);
    Lane highest(0.0);
    Lane lowest(0.0);
    for (int i = first; i < frame_.rows; i += team_.width()) {
      highest = max(highest, frame_(i, column));
      lowest = min(lowest, frame_(i, column));
    }
    Pivot pivot = pivot_of(team_.furthest(further(highest, lowest).value));
    int row = 0;
    for (int i = first; i < frame_.rows; i += team_.width()) row = frame_(i, column) == pivot.value ? i : row;
    pivot.row = Lane(team_.highest(row));
    return pivot;
  }

  [[nodiscard]] WS_INLINE Pivot search(int column) const {
    if constexpr (search_tells_row) {
      if constexpr (!Deep && requires { team_.width(); }) return search_together(column);
      Pivot best = pivot_of(frame_(0, column));
      if constexpr (Deep) best.depth = task_.depth[0];
      Lane row(1.0);
      for (int i = 1; i < frame_.rows; ++i, row = row + Lane(1.0)) {
        const Lane value = frame_(i, column);
        Lane size = magnitude(value);
        if constexpr (Deep)
          size = select(best.size == Lane(0.0), size, size * bounded_power(task_.depth[i] - best.depth));
        const Mask better = (best.size < size) | ((best.size == size) & (best.value <= value));
        best.value = select(better, value, best.value);
        best.size = magnitude(best.value);
        best.row = select(better, row, best.row);
        if constexpr (Deep) best.depth = select(better, task_.depth[i], best.depth);
      }
      return best;
    } else {
      Lane highest = frame_(0, column);
      Lane lowest = highest;
      for (int i = frame_.rows % 2; i < frame_.rows; i += 2) {
        const Lane a = in_register(frame_(i, column));
        const Lane b = in_register(frame_(i + 1, column));
        highest = max(highest, max(a, b));
        lowest = min(lowest, min(a, b));
      }
      return further(highest, lowest);
    }
  }

  WS_INLINE void seek_negligible(const Lane& entry, const Pivot& pivot) {
    const Lane size = magnitude(entry);
    found_.negligible =
        found_.negligible | (task_.lanes & (Lane(0.0) < size) & (size < pivot.size * Lane(negligible_share)));
  }

  // Lanes that are not due get a pivot of 1.
  WS_INLINE void invert(Pivot& pivot) const {
    const Lane one(1.0);
    pivot.value = select(task_.lanes, pivot.value, one);
    pivot.size = magnitude(pivot.value);
    const Mask alive = Lane(L::least_normal) <= pivot.size;
    pivot.inverse = only_where(alive, one / pivot.value);
    pivot.unit = only_where(alive, one);
  }

  // Counts a pivot in its column's growth.
  WS_INLINE void count(int column, const Pivot& pivot) {
    found_.alive = found_.alive + pivot.unit;
    found_.highest = max(found_.highest, pivot.size);
    found_.lowest =
        min(select(Lane(L::least_normal) <= pivot.size, pivot.size, found_.lowest), found_.lowest);
    if (team_.rank() != 0) return;
    const Lane grown = task_.growth[column] * pivot.size;
    const Lane doublings = binary_exponent(grown);
    task_.growth[column] = grown * power_of_two(-doublings);
    task_.doublings[column] =
        task_.doublings[column] + (Deep ? doublings + only_where(task_.lanes, pivot.depth) : doublings);
  }

  WS_INLINE Pivot take_pivot(int column) {
    Pivot pivot = search(column);
    for (int i = 0; task_.seeks_negligible && i < frame_.rows; ++i) seek_negligible(frame_(i, column), pivot);
    invert(pivot);
    count(column, pivot);
    return pivot;
  }

  // What is taken from later columns. Without depths, it is the normalised column itself.
  [[nodiscard]] WS_INLINE Lane& multiplier(int i, int column) const {
    return Deep ? task_.multipliers[column % 2 * frame_.rows + i] : frame_(i, column);
  }

  // Divides the column by its pivot, whose place it leaves in offsets.
  WS_INLINE void normalise(int column, Pivot pivot, Offsets& offsets) {
    team_.sync();
    Lane row(0.0);
    WS_UNROLL_TWICE
    for (int i = team_.rank(); i < frame_.rows; i += team_.size(), row = row + Lane(1.0)) {
      const Lane value = in_register(frame_(i, column));
      const Mask same = value == pivot.value;
      if constexpr (!search_tells_row) pivot.row = select(same, row, pivot.row);
      const Lane m = multiplier(i, column) = select(same, pivot.unit, value * pivot.inverse);
      if constexpr (Deep)
        frame_(i, column) = m * bounded_power(only_where(task_.lanes, task_.depth[i] - pivot.depth));
    }
    team_.sync();
    to_integers(pivot.row * Lane(frame_.row_step() * static_cast<int>(sizeof(Lane))), offsets);
  }

  // Takes from the columns from j on what leaves a 0 in the pivots' rows of one or two columns.
  template <int Rank, int Width>
  WS_INLINE void subtract(int column, const Offsets* pivots, int j) const {
    Pack<Lane, Width> lead[Rank];
    WS_UNROLL
    for (int c = 0; c < Width; ++c)
      lead[0][c] = only_where(task_.lanes, gather(&frame_(0, j + c), pivots[0]));
    if constexpr (Rank == 2) {
      const Lane link = gather(&multiplier(0, column), pivots[1]);
      WS_UNROLL
      for (int c = 0; c < Width; ++c)
        lead[1][c] =
            only_where(task_.lanes, mul_add(-link, lead[0][c], gather(&frame_(0, j + c), pivots[1])));
    }
    WS_UNROLL_TWICE
    for (int i = 0; i < frame_.rows; ++i) {
      const Lane a = multiplier(i, column);
      const Lane b = multiplier(i, column + Rank - 1);
      WS_UNROLL
      for (int c = 0; c < Width; ++c) {
        const Lane once = mul_add(-a, lead[0][c], frame_(i, j + c));
        frame_(i, j + c) = Rank == 2 ? mul_add(-b, lead[Rank - 1][c], once) : once;
      }
    }
  }

  // After that, the pivot's row has brought its own terms into each entry.
  WS_INLINE void drop_rounding(int column, const Offsets& pivot, int j) const {
    const Columns<Lane> terms{task_.terms, frame_.rows, frame_.capacity};
    const Lane lead = gather(&terms(0, j), pivot);
    for (int i = 0; i < frame_.rows; ++i) {
      terms(i, j) = max(terms(i, j), magnitude(multiplier(i, column)) * lead);
      frame_(i, j) = unless_cancelled(frame_(i, j), terms(i, j));
    }
  }

  const Elimination<Lane> task_;
  Team team_;
  const Columns<Lane> frame_;
  Pivots<Lane> found_{Lane(0.0), Lane(0.0), Lane(infinity), every_lane<Lane>(false)};
};

template <int N, bool Deep, class Lane, class Team>
WS_OUTLINE Pivots<Lane> eliminate_with(const Elimination<Lane>& task, Team team) {
  return Eliminator<N, Deep, Lane, Team>(task, team).run();
}

}  // namespace weightscape::inline WS_TARGET
