#pragma once

// The elimination of a frame whose rows are shared out among a few threads of a warp. It gives the same bits
// as Eliminator's own. A column stays in their registers while those before it are taken from it.

#include "kernels/tangent/elimination.hpp"

namespace weightscape::inline WS_TARGET {

// Each of the Threads has Rows rows. Zeros follow each column, up to that length.
template <int Rows, int Threads, class Lane, class Team>
class TeamEliminator : Eliminator<0, false, Lane, Team> {
  using Base = Eliminator<0, false, Lane, Team>;
  using Base::found_;
  using Base::frame_;
  using Base::task_;
  using Base::team_;
  using Own = Pack<Lane, Rows>;
  // Each subtraction waits for an exchange, so a wide team works on several columns at once.
  static constexpr int panel = Threads < 8 ? 1 : 4;

 public:
  WS_INLINE TeamEliminator(const Elimination<Lane>& task, std::uint8_t* pivot_rows, Team team)
      : Base(task, team), pivot_rows_(pivot_rows) {}

  WS_INLINE Pivots<Lane> run() {
    team_.sync();
    WS_ROLLED
    for (int column = 0; column < task_.count; ++column) {
      const int reduced = panel == 1 ? 0 : column / panel * panel;
      if (panel > 1 && column == reduced && column > 0) reduce_panel(column);
      Own x[1] = {load(column)};
      subtract(x, reduced, column);
      normalise(column, x[0]);
      team_.sync();
    }
    if (task_.seeks_negligible) found_.negligible = team_.any(found_.negligible);
    return found_;
  }

 private:
  [[nodiscard]] WS_INLINE int row(int r) const { return r * Threads + team_.rank(); }

  [[nodiscard]] WS_INLINE Own load(int column) const {
    Own x;
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) x[r] = frame_(row(r), column);
    return x;
  }

  WS_INLINE void store(int column, const Own& x) const {
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      if (row(r) < frame_.rows) frame_(row(r), column) = x[r];
    }
  }

  // Registers cannot be indexed, so each bit of the row halves the choice.
  [[nodiscard]] WS_INLINE Lane entry(Own x, unsigned i) const {
    for_each_index<4>([&](auto level) {
      constexpr int bit = 1 << decltype(level)::value;
      WS_UNROLL
      for (int r = 0; r + bit < Rows; r += 2 * bit) x[r] = select((i & bit * Threads) != 0, x[r + bit], x[r]);
    });
    return team_.from(i % Threads, x[0]);
  }

  template <int Width>
  WS_INLINE void subtract(Own (&x)[Width], int first, int end) const {
    WS_ROLLED
    for (int before = first; before < end; ++before) {
      const Own multipliers = load(before);
      const unsigned pivot_row = pivot_rows_[before];
      WS_UNROLL
      for (int c = 0; c < Width; ++c) x[c] = mul_add(-multipliers, Own(entry(x[c], pivot_row)), x[c]);
    }
  }

  WS_INLINE void reduce_panel(int first) const {
    Own x[panel];
    WS_UNROLL
    for (int c = 0; c < panel; ++c) x[c] = load(min(first + c, task_.count - 1));
    subtract(x, 0, first);
    WS_UNROLL
    for (int c = 0; c < panel; ++c) store(min(first + c, task_.count - 1), x[c]);
  }

  WS_INLINE void normalise(int column, Own x) {
    auto pivot = Base::pivot_of(team_.furthest(Base::furthest_in(x).value));
    if (task_.seeks_negligible)
      for_each_index<Rows>([&](auto r) { this->seek_negligible(x[decltype(r)::value], pivot); });
    this->invert(pivot);
    int pivot_row = 0;
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const bool same = x[r] == pivot.value;
      if (same) pivot_row = row(r);
      x[r] = select(same, pivot.unit, x[r] * pivot.inverse);
    }
    store(column, x);
    pivot_row = team_.highest(pivot_row);
    if (team_.rank() == 0) pivot_rows_[column] = pivot_row;
    this->count(column, pivot);
  }

  std::uint8_t* pivot_rows_;
};

// Any other elimination of such a frame is rare, and one copy of it serves every length.
template <class Lane, class Team>
WS_CALL Pivots<Lane> eliminate_apart(Elimination<Lane> task, Team team) {
  return task.depth == nullptr ? eliminate_with<0, false>(task, team) : eliminate_with<0, true>(task, team);
}

}  // namespace weightscape::inline WS_TARGET
