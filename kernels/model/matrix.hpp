#pragma once

// Products of matrices that lie in a batch's memory.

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

// A CPU works down a column, while a GPU's neighbouring threads take neighbouring columns.
template <class Lane>
struct Columns {
  Lane* data;
  int rows, capacity;

  [[nodiscard]] WS_INLINE int row_step() const { return on_gpu ? capacity : 1; }
  [[nodiscard]] WS_INLINE int column_step() const { return on_gpu ? 1 : rows; }
  WS_INLINE Lane& operator()(int i, int j) const { return data[i * row_step() + j * column_step()]; }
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

// to = scale * (matrix * from) in some rows and columns. scale, a diagonal, may be null. The rows count in
// Wide, which holds one or several.
template <int Rows, int Width, bool Unrolled = false, class Lane, class Wide = Lane>
WS_INLINE void multiply_tile(Block<Lane> matrix, Columns<Lane> from, const Lane* scale, Columns<Lane> to,
                             int i, int j, int length, const Wide* /*type*/ = nullptr) {
  constexpr int each = lane_count<Wide> / lane_count<Lane>;
  const auto load = [](const Lane* values) {
    if constexpr (each == 1) {
      return *values;
    } else {
      return Wide::load(values);
    }
  };
  Pack<Pack<Wide, Width>, Rows> sum;
  const Lane* entry = matrix.data + i;
  const auto add = [&](int m, auto first) {
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      WS_UNROLL
      for (int c = 0; c < Width; ++c) {
        const Wide a = load(entry + r * each);
        const Wide b(from(m, j + c));
        sum[r][c] = decltype(first)::value ? a * b : mul_add(a, b, sum[r][c]);
      }
    }
    entry += matrix.stride;
  };
  add(0, Index<1>{});
  if constexpr (Unrolled) {
    WS_UNROLL
    for (int m = 1; m < Rows; ++m) add(m, Index<0>{});
  } else {
    WS_UNROLL_TWICE
    for (int m = 1; m < length; ++m) add(m, Index<0>{});
  }
  if (scale != nullptr) {
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      WS_UNROLL
      for (int c = 0; c < Width; ++c) sum[r][c] = sum[r][c] * load(scale + i + r * each);
    }
  }
  WS_UNROLL
  for (int r = 0; r < Rows; ++r) {
    WS_UNROLL
    for (int c = 0; c < Width; ++c) {
      if constexpr (each == 1) {
        to(i + r, j + c) = sum[r][c];
      } else {
        sum[r][c].store(&to(i + r * each, j + c));
      }
    }
  }
}

// The same for all rows of the first `count` columns. N is their length, or 0.
template <int N, class Lane, class Team>
WS_OUTLINE void multiply(Block<Lane> matrix, Columns<Lane> from, const Lane* scale, Columns<Lane> to,
                         int count, Team team) {
  if constexpr (N > 0) {
    from.rows = to.rows = N;
    constexpr int width = N <= 6 ? 2 : 1;
    int j = 0;
    for (; j + width <= count; j += width) multiply_tile<N, width>(matrix, from, scale, to, 0, j, N);
    if (width > 1 && j < count) multiply_tile<N, 1>(matrix, from, scale, to, 0, j, N);
  } else {
    constexpr int tile_rows = 4;
    constexpr int tile_width = on_gpu ? 2 : 3;
    const int n = from.rows;
    const auto one_tile = [&](int i, int j, int rows, const auto* type) {
      const int shape = (lesser(tile_rows, rows) - 1) * tile_width + lesser(tile_width, count - j) - 1;
      for_each_index<tile_rows * tile_width>([&](auto index) {
        constexpr int s = decltype(index)::value;
        if (shape == s)
          multiply_tile<s / tile_width + 1, s % tile_width + 1>(matrix, from, scale, to, i, j, n, type);
      });
    };
    if constexpr (on_gpu) {
      const int across = (count + tile_width - 1) / tile_width;
      for (int tile = team.rank(); tile < across * ((n + tile_rows - 1) / tile_rows); tile += team.size())
        one_tile(tile / across * tile_rows, tile % across * tile_width, n - tile / across * tile_rows, scale);
    } else {
      // The last register may overlap the one before it.
      using Wide = typename RowRegister<Lane>::Type;
      constexpr int each = lane_count<Wide> / lane_count<Lane>;
      const auto across = [&](int i, int rows, const auto* type) {
        for (int j = 0; j < count; j += tile_width) one_tile(i, j, rows, type);
      };
      const Wide* wide = nullptr;
      for (int i = 0; i < n / each; i += tile_rows) across(i * each, n / each - i, wide);
      if constexpr (each > 1) {
        if (n > each && n % each != 0) across(n - each, 1, wide);
        for (int i = 0; n < each && i < n; i += tile_rows) across(i, n - i, scale);
      }
    }
  }
}

}  // namespace weightscape::inline WS_TARGET
