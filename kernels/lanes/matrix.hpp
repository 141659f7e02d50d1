#pragma once

// Products of matrices that lie in a batch's memory.

#include <type_traits>

#include "kernels/lanes/pack.hpp"

namespace weightscape::inline WS_TARGET {

// A CPU has unrolled code for columns of these lengths, which it keeps in registers.
inline constexpr int least_unrolled = 4;
inline constexpr int most_unrolled = has_wide_registers ? 12 : 0;

// Calls body(Index<n>) if there is unrolled code for that length, and else body(Index<0>).
template <class Lane, int N = least_unrolled, class Body>
WS_INLINE void with_length(int n, const Body& body) {
  if constexpr (N > most_unrolled || lane_count<Lane> == 1) {
    body(Index<0>{});
  } else if (n == N) {
    body(Index<N>{});
  } else {
    with_length<Lane, N + 1>(n, body);
  }
}

// A CPU works down a column, while a GPU's neighbouring threads take neighbouring columns, unless it is given
// the distance between them.
template <class Lane>
struct Columns {
  Lane* data;
  int rows, capacity;
  int pitch = 0;

  [[nodiscard]] WS_INLINE int row_step() const { return on_gpu && pitch == 0 ? capacity : 1; }
  [[nodiscard]] WS_INLINE int column_step() const { return !on_gpu ? rows : pitch == 0 ? 1 : pitch; }
  WS_INLINE Lane& operator()(int i, int j) const { return (data + j * column_step())[i * row_step()]; }
};

// A square block of a matrix that is stored column by column.
template <class Lane>
struct Block {
  const Lane* data;
  int stride;
};

// What a CPU fills with neighbouring rows when it has only one network to work on. See cpu/simd.hpp.
template <class Lane>
struct RowRegister {
  using Type = Lane;
};

template <class Wide, class Lane>
WS_INLINE Wide load_rows(const Lane* values) {
  if constexpr (std::is_same_v<Wide, Lane>) {
    return *values;
  } else {
    return Wide::load(values);
  }
}

// Calls take(r, c, entry) with scale * (matrix * from) in some rows from i on, and some columns from j on.
// scale, a diagonal, may be null. The rows count in Wide, which holds one or several.
template <int Rows, int Width, class Wide, class Lane, class Take>
WS_INLINE void product_tile(Block<Lane> matrix, Columns<Lane> from, const Lane* scale, int i, int j,
                            const Take& take) {
  constexpr int each = lane_count<Wide> / lane_count<Lane>;
  Pack<Pack<Wide, Width>, Rows> sum;
  const Lane* entry = matrix.data + i;
  const auto add = [&](int m, auto first) {
    Pack<Wide, Width> b;
    WS_UNROLL
    for (int c = 0; c < Width; ++c) b[c] = in_register(Wide(from(m, j + c)));
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      Wide a = load_rows<Wide>(entry + r * each);
      if constexpr (Width > 1) a = in_register(a);
      WS_UNROLL
      for (int c = 0; c < Width; ++c)
        sum[r][c] = decltype(first)::value ? a * b[c] : mul_add(a, b[c], sum[r][c]);
    }
    entry += matrix.stride;
  };
  add(0, Index<1>{});
  if constexpr (Width == 1 && Rows > 4 && Rows <= 10) {  // a whole column; longer code would crowd the cache
    WS_UNROLL
    for (int m = 1; m < from.rows; ++m) add(m, Index<0>{});
  } else {
    WS_UNROLL_TWICE
    for (int m = 1; m < from.rows; ++m) add(m, Index<0>{});
  }
  if (scale != nullptr) {
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      WS_UNROLL
      for (int c = 0; c < Width; ++c) sum[r][c] = sum[r][c] * load_rows<Wide>(scale + i + r * each);
    }
  }
  WS_UNROLL
  for (int r = 0; r < Rows; ++r) {
    WS_UNROLL
    for (int c = 0; c < Width; ++c) take(r, c, sum[r][c]);
  }
}

// Puts that tile in its place.
template <int Rows, int Width, class Wide, class Lane>
WS_INLINE void multiply_tile(Block<Lane> matrix, Columns<Lane> from, const Lane* scale, Columns<Lane> to,
                             int i, int j) {
  product_tile<Rows, Width, Wide>(matrix, from, scale, i, j, [&](int r, int c, Wide entry) {
    if constexpr (std::is_same_v<Wide, Lane>) {
      to(i + r, j + c) = entry;
    } else {
      entry.store(&to(i + r * lane_count<Wide>, j + c));
    }
  });
}

// The same for so many rows from `first` on, in the first `count` columns. Tiles are of nearly equal size,
// since a small one waits for its own sums.
template <class Wide, class Lane>
WS_INLINE void multiply_strips(Block<Lane> matrix, Columns<Lane> from, const Lane* scale, Columns<Lane> to,
                               int first, int rows, int count) {
  for (int height = 0; rows > 0; rows -= height) {
    height = rows % 4 == 0 ? 4 : min(rows, 3);
    for_each_index<5, 1>([&](auto index) {
      constexpr int h = decltype(index)::value;
      if (height != h) return;
      int j = 0;
      for (; count - j > 4 || count - j == 3; j += 3)
        multiply_tile<h, 3, Wide>(matrix, from, scale, to, first, j);
      for (; count - j > 1; j += 2) multiply_tile<h, 2, Wide>(matrix, from, scale, to, first, j);
      if (j < count) multiply_tile<h, 1, Wide>(matrix, from, scale, to, first, j);
    });
    first += height * lane_count<Wide> / lane_count<Lane>;
  }
}

// The same for all rows. N is their number, or 0.
template <int N, class Lane, class Team>
WS_OUTLINE void multiply(Block<Lane> matrix, Columns<Lane> from, const Lane* scale, Columns<Lane> to,
                         int count, Team team) {
  const int n = from.rows;
  if constexpr (N > 0) {
    from.rows = to.rows = N;
    constexpr int width = N <= 6 ? 2 : 1;
    int j = 0;
    for (; j + width <= count; j += width) multiply_tile<N, width, Lane>(matrix, from, scale, to, 0, j);
    if (width > 1 && j < count) multiply_tile<N, 1, Lane>(matrix, from, scale, to, 0, j);
  } else if constexpr (on_gpu) {
    const int across = (count + 1) / 2;
    for (int tile = team.rank(); tile < across * ((n + 3) / 4); tile += team.size()) {
      const int i = tile / across * 4;
      const int j = tile % across * 2;
      const int shape = (min(4, n - i) - 1) * 2 + min(2, count - j) - 1;
      for_each_index<8>([&](auto index) {
        constexpr int s = decltype(index)::value;
        if (shape == s) multiply_tile<s / 2 + 1, s % 2 + 1, Lane>(matrix, from, scale, to, i, j);
      });
    }
  } else {
    using Wide = typename RowRegister<Lane>::Type;
    constexpr int each = lane_count<Wide> / lane_count<Lane>;
    multiply_strips<Wide>(matrix, from, scale, to, 0, n / each, count);
    if constexpr (each > 1) {
      // The last register may overlap the one before it.
      if (n > each && n % each != 0) multiply_strips<Wide>(matrix, from, scale, to, n - each, 1, count);
      if (n < each) multiply_strips<Lane>(matrix, from, scale, to, 0, n, count);
    }
  }
}

}  // namespace weightscape::inline WS_TARGET
