#pragma once

// Tangent dynamics for networks of any size: Benettin's method, with Gaussian elimination in the place of
// Gram-Schmidt. The frame is kept as the L of a row-pivoted L U, and the pivots are the growth. Unlike an
// orthogonal step this is blind to the scale of rows, so saturated neurons keep their tiny exponents and zero
// slopes leave exact zeros. One Gram-Schmidt at each end of the run turns the total into the Euclidean one.

#include "kernels/model/large_network.hpp"
#include "kernels/spectrum/general_position.hpp"
#include "kernels/spectrum/launch.hpp"
#include "kernels/spectrum/tally.hpp"

namespace weightscape::inline WS_TARGET {

// The spectrum of the whole Jacobian, or of its response block. Frames are n x k, stored row by row.
template <class Lane, class Team, bool Conditional>
class Frame {
  using Network = LargeNetwork<Lane, Team>;
  using Mask = MaskOf<Lane>;
  using L = Limits<Lane>;

 public:
  static constexpr int interval = 1 << 30;

  struct Saved {
    Mask faint;  // an entry came near to underflow
    Mask died;
  } saved;

  WS_INLINE Frame(const Model& model, const SpectrumRequest& request, Arena& arena, Team team)
      : team_(team),
        first_(Conditional ? model.drive : 0),
        n_(request.computed == 0 ? 0 : model.size - first_),
        k_(request.computed),
        partial_(request.computed < request.rank),
        frame_(arena.take<Lane>(n_ * k_)),
        work_(arena.take<Lane>(n_ * k_)),
        jacobian_(arena.take<Lane>(model.linear ? n_ * n_ : 0)),
        scale_(arena.take<Lane>(n_)),
        depth_(arena.take<Lane>(n_)),
        multiplier_(arena.take<Lane>(n_)),
        growth_(arena.take<Lane>(k_)),
        doublings_(arena.take<Lane>(k_)) {}

  WS_INLINE void load(const Network& /*network*/, bool first_launch) {
    if (!first_launch) return;
    for (int e = team_.rank(); e < n_ * k_; e += team_.size()) frame_[e] = Lane(0.0);
    saved.faint = every_lane<Lane>(false);
    clear();
  }

  WS_OUTLINE void restart(const Mask& lanes) {
    saved.faint = saved.faint & !lanes;
    team_.sync();
    for (int e = team_.rank(); e < n_ * k_; e += team_.size()) {
      frame_[e] = select(lanes, Lane(general_position(e / k_, e % k_)), frame_[e]);
    }
    team_.sync();
  }

  // The Jacobian is S M in the rate form and M S in the activity form, where the diagonal S holds the slopes
  // of the bare neurons, which may be of any depth.
  template <bool Plain>
  WS_OUTLINE void push(const Network& network, const Lane* slope) {
    if (k_ == 0) return;
    const bool linear = network.model.linear;
    const bool deep = split_slopes(network, slope);
    if (linear) form_jacobian(network);
    const Lane* matrix = linear ? jacobian_ : &network.weight(first_, first_);
    const int stride = linear ? n_ : network.size();
    if (network.model.activity) {
      for (int i = 0; i < n_; ++i) {
        for (int j = team_.rank(); j < k_; j += team_.size())
          work_[i * k_ + j] = frame_[i * k_ + j] * scale_[i];
      }
      eliminate(deep);
      multiply<false>(matrix, stride);
      copy(frame_, work_);
    } else {
      multiply<true>(matrix, stride);
      eliminate(deep);
    }
  }

  template <bool Plain>
  WS_INLINE void rescale() {}

  WS_OUTLINE void begin_measuring() {
    if (k_ == 0) return;
    team_.sync();
    for (int j = team_.rank(); j < k_; j += team_.size()) {
      Mask dead = every_lane<Lane>(true);
      for (int i = 0; i < n_; ++i) dead = dead & (frame_[i * k_ + j] == Lane(0.0));
      for (int i = 0; i < n_; ++i) {
        frame_[i * k_ + j] = select(dead, Lane(general_position(i, j)), frame_[i * k_ + j]);
      }
    }
    measure_lengths();
    clear();
    if (team_.rank() == 0) {
      for (int j = 0; j < k_; ++j) growth_[j] = Lane(1.0) / larger(Lane(L::epsilon), multiplier_[j]);
    }
    team_.sync();
  }

  WS_OUTLINE void report(Tally<Lane>* tallies, int /*steps*/, bool euclidean) {
    if (k_ == 0) return;
    if (euclidean) measure_lengths();
    team_.sync();
    for (int j = team_.rank(); j < k_; j += team_.size()) {
      tallies[j].add(
          mul_add(doublings_[j], Lane(ln2), logarithm(euclidean ? growth_[j] * multiplier_[j] : growth_[j])));
      growth_[j] = euclidean ? Lane(1.0) / larger(Lane(L::epsilon), multiplier_[j]) : Lane(1.0);
      doublings_[j] = Lane(0.0);
    }
    team_.sync();
  }

  // A column that dies after losing a faint entry may have a survivor that only further columns would show.
  [[nodiscard]] WS_INLINE Mask doubtful() const { return saved.faint & saved.died; }
  static constexpr Status when_doubtful = Status::needs_all_columns;

 private:
  static constexpr int tile_rows = 4;
  static constexpr int tile_columns = on_gpu ? 1 : 3;
  static constexpr int columns_together = on_gpu ? 1 : 4;

  struct Pivot {
    Lane value, row, depth;
  };

  WS_INLINE void clear() {
    team_.sync();
    for (int j = team_.rank(); j < k_; j += team_.size()) {
      growth_[j] = Lane(1.0);
      doublings_[j] = Lane(0.0);
    }
    saved.died = every_lane<Lane>(false);
    team_.sync();
  }

  WS_INLINE void copy(Lane* to, const Lane* from) const {
    team_.sync();
    for (int e = team_.rank(); e < n_ * k_; e += team_.size()) to[e] = from[e];
    team_.sync();
  }

  WS_INLINE static Lane rounded_power(const Lane& exponent, int least) {
    return power_of_two(smaller(Lane(L::bias), larger(Lane(least), exponent)));
  }

  // Fills S, and leaves in multiplier_ the slopes that belong in M. Tells whether any lane has a deep slope.
  WS_INLINE bool split_slopes(const Network& network, const Lane* slope) {
    team_.sync();
    for (int i = team_.rank(); i < n_; i += team_.size()) {
      const Lane& depth = network.depth[first_ + i];
      if (network.model.bare[first_ + i] != 0) {
        scale_[i] = slope[first_ + i];
        depth_[i] = depth;
        multiplier_[i] = Lane(1.0);
      } else {
        scale_[i] = Lane(1.0);
        depth_[i] = Lane(0.0);
        multiplier_[i] = slope[first_ + i] * rounded_power(depth, scale_floor<Lane> + 16 - L::bias);
      }
    }
    team_.sync();
    Lane deepest(0.0);
    for (int i = 0; i < n_; ++i) deepest = smaller(depth_[i], deepest);
    const Mask deep = deepest < Lane(0.0);
    if (partial_) saved.faint = saved.faint | deep;
    return any(deep);
  }

  WS_INLINE void form_jacobian(const Network& network) {
    for (int j = 0; j < n_; ++j) {
      for (int i = team_.rank(); i < n_; i += team_.size()) {
        jacobian_[j * n_ + i] =
            mul_add(multiplier_[network.model.activity ? j : i], network.weight(first_ + i, first_ + j),
                    network.linear_entry(first_ + i, first_ + j));
      }
    }
    team_.sync();
  }

  template <bool Scale, int Rows, int Columns>
  WS_INLINE void multiply_tile(const Lane* matrix, int stride, int i, int j) const {
    Pack<Pack<Lane, Columns>, Rows> sum(0.0);
    const Lane* column = matrix + i;
    const Lane* row = frame_ + j;
    for (int m = 0; m < n_; ++m, column += stride, row += k_) {
      WS_UNROLL
      for (int r = 0; r < Rows; ++r) {
        WS_UNROLL
        for (int c = 0; c < Columns; ++c) sum[r][c] = mul_add(column[r], row[c], sum[r][c]);
      }
    }
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      WS_UNROLL
      for (int c = 0; c < Columns; ++c)
        work_[(i + r) * k_ + j + c] = Scale ? sum[r][c] * scale_[i + r] : sum[r][c];
    }
  }

  // work = matrix * frame, with its rows scaled by S if asked.
  template <bool Scale>
  WS_OUTLINE void multiply(const Lane* matrix, int stride) const {
    const int across = (k_ + tile_columns - 1) / tile_columns;
    const int tiles = across * ((n_ + tile_rows - 1) / tile_rows);
    for (int tile = team_.rank(); tile < tiles; tile += team_.size()) {
      const int i = tile / across * tile_rows;
      const int j = tile % across * tile_columns;
      const int shape = (lesser(tile_rows, n_ - i) - 1) * tile_columns + lesser(tile_columns, k_ - j) - 1;
      for_each_index<tile_rows * tile_columns>([&](auto index) {
        constexpr int s = decltype(index)::value;
        if (shape == s)
          multiply_tile<Scale, s / tile_columns + 1, s % tile_columns + 1>(matrix, stride, i, j);
      });
    }
  }

  // The largest entry of a column of work. With Deep, row i counts 2^depth_[i] times; lanes whose depths are
  // all 0 get the same bits either way.
  template <bool Deep>
  WS_INLINE Pivot find_pivot(int column) {
    Pivot pivot{Lane(0.0), Lane(0.0), Lane(0.0)};
    Lane best(0.0);
    Lane row(0.0);
    for (int i = 0; i < n_; ++i, row = row + Lane(1.0)) {
      const Lane& entry = work_[i * k_ + column];
      const Lane size = magnitude(entry);
      Mask better = best < size;
      if constexpr (Deep) {
        better =
            best < select(best == Lane(0.0), size, size * rounded_power(depth_[i] - pivot.depth, -L::bias));
        pivot.depth = select(better, depth_[i], pivot.depth);
        best = select(better, size, best);
      } else {
        best = larger(size, best);
      }
      pivot.value = select(better, entry, pivot.value);
      pivot.row = select(better, row, pivot.row);
    }
    if (partial_) {
      const Lane faint = best * Lane(L::epsilon);
      for (int i = 0; i < n_; ++i) {
        const Lane size = magnitude(work_[i * k_ + column]);
        saved.faint = saved.faint | ((Lane(0.0) < size) & (size < faint));
      }
    }
    return pivot;
  }

  template <int Columns>
  WS_INLINE void clear_pivot_row(const int* pivot_offsets, int j) const {
    Pack<Lane, Columns> lead;
    WS_UNROLL
    for (int c = 0; c < Columns; ++c) {
      lead[c] = gather(work_ + j + c, pivot_offsets);
    }
    Lane* row = work_ + j;
    const Lane* multiplier = multiplier_;
    const int n = n_;
    const int k = k_;
    for (int i = 0; i < n; ++i, row += k) {
      const Lane m = multiplier[i];
      WS_UNROLL
      for (int c = 0; c < Columns; ++c) row[c] = mul_add(-m, lead[c], row[c]);
    }
  }

  template <bool Deep>
  WS_OUTLINE void eliminate_columns() {
    for (int column = 0; column < k_; ++column) {
      team_.sync();
      const Pivot pivot = find_pivot<Deep>(column);
      const Mask dead = magnitude(pivot.value) < Lane(L::least_normal);
      const Lane inverse = select(dead, Lane(0.0), Lane(1.0) / pivot.value);
      const Lane unit = select(dead, Lane(0.0), Lane(1.0));
      saved.died = saved.died | dead;
      Lane row(team_.rank());
      for (int i = team_.rank(); i < n_; i += team_.size(), row = row + Lane(team_.size())) {
        const Lane m = select(row == pivot.row, unit, work_[i * k_ + column] * inverse);
        multiplier_[i] = m;
        frame_[i * k_ + column] = Deep ? m * rounded_power(depth_[i] - pivot.depth, -L::bias) : m;
      }
      if (team_.rank() == 0) {
        const Lane grown = growth_[column] * magnitude(pivot.value);
        const Lane doublings = binary_exponent(grown);
        growth_[column] = grown * power_of_two(-doublings);
        doublings_[column] = doublings_[column] + doublings + pivot.depth;
      }
      team_.sync();
      int offsets[lane_count<Lane>];
      for (int lane = 0; lane < lane_count<Lane>; ++lane)
        offsets[lane] = static_cast<int>(lane_of(pivot.row, lane)) * k_;
      int j = column + 1 + team_.rank();
      for (; j + columns_together <= k_; j += columns_together * team_.size())
        clear_pivot_row<columns_together>(offsets, j);
      for_each_index<columns_together, 1>([&](auto rest) {
        if (k_ - j == decltype(rest)::value) clear_pivot_row<decltype(rest)::value>(offsets, j);
      });
    }
    team_.sync();
  }

  // work = frame * U: replaces the frame, and multiplies each column's growth by its pivot.
  WS_INLINE void eliminate(bool deep) {
    if (deep) {
      eliminate_columns<true>();
    } else {
      eliminate_columns<false>();
    }
  }

  [[nodiscard]] WS_INLINE Lane dot(int a, int b) const {
    Lane sum(0.0);
    for (int i = 0; i < n_; ++i) sum = mul_add(work_[i * k_ + a], work_[i * k_ + b], sum);
    return sum;
  }

  // Leaves in multiplier_ each column's distance from the span of those before it.
  WS_OUTLINE void measure_lengths() {
    copy(work_, frame_);
    eliminate(false);
    copy(work_, frame_);
    for (int column = 0; column < k_; ++column) {
      const Lane square = dot(column, column);
      if (team_.rank() == 0) multiplier_[column] = square_root(square);
      const Lane inverse = select(square == Lane(0.0), square, Lane(1.0) / square);
      for (int j = column + 1 + team_.rank(); j < k_; j += team_.size()) {
        const Lane overlap = dot(column, j) * inverse;
        for (int i = 0; i < n_; ++i)
          work_[i * k_ + j] = mul_add(-overlap, work_[i * k_ + column], work_[i * k_ + j]);
      }
      team_.sync();
    }
  }

  Team team_;
  int first_, n_, k_;
  bool partial_;
  Lane *frame_, *work_, *jacobian_;
  Lane *scale_, *depth_, *multiplier_;
  Lane *growth_, *doublings_;  // each column has grown by growth * 2^doublings since the last report
};

}  // namespace weightscape::inline WS_TARGET
