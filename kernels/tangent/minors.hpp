#pragma once

// Minors of a small matrix by cofactor expansion, and whether that can be trusted.

#include "kernels/lanes/square.hpp"
#include "kernels/tangent/doubts.hpp"

namespace weightscape::inline WS_TARGET {

// Sets of variables are bit masks.
WS_INLINE constexpr int members(unsigned set) {
  int count = 0;
  for (; set != 0; set >>= 1U) count += static_cast<int>(set & 1U);
  return count;
}

WS_INLINE constexpr int first_member(unsigned set) { return members((set ^ (set - 1)) >> 1U); }

WS_INLINE constexpr int subset_count(int n, int k) {
  int count = 0;
  for (unsigned set = 0; set < 1U << n; ++set) count += members(set) == k ? 1 : 0;
  return count;
}

WS_INLINE constexpr unsigned subset(int k, int index) {
  for (unsigned set = 1;; ++set) {
    if (members(set) == k && index-- == 0) return set;
  }
}

// Without Signed it is the permanent.
template <unsigned Rows, unsigned Columns, bool Signed = true, class Lane, int N>
WS_INLINE Lane minor_of(const Square<Lane, N>& matrix) {
  constexpr int row = first_member(Rows);
  constexpr int first = first_member(Columns);
  if constexpr (members(Rows) == 1) {
    return matrix[row][first];
  } else {
    constexpr unsigned other_rows = Rows ^ (1U << row);
    constexpr unsigned other_columns = Columns ^ (1U << first);
    Lane sum = matrix[row][first] * minor_of<other_rows, other_columns, Signed>(matrix);
    for_each_index<N, first + 1>([&](auto index) {
      constexpr unsigned column = 1U << decltype(index)::value;
      if constexpr ((Columns & column) != 0) {
        const Lane& entry = matrix[row][decltype(index)::value];
        constexpr bool odd = Signed && members(Columns & (column - 1)) % 2 == 1;
        constexpr unsigned rest = Columns ^ column;
        sum = mul_add(odd ? -entry : entry, minor_of<other_rows, rest, Signed>(matrix), sum);
      }
    });
    return sum;
  }
}

// Whether the block without the `outside` variables has a determinant that is far above its own rounding,
// which is in proportion to the product of the rows' sizes at most.
template <class Lane, int N>
WS_INLINE MaskOf<Lane> is_far_from_singular(Square<Lane, N> matrix, unsigned outside) {
  Lane bound(regular_share<Lane>);
  WS_UNROLL
  for (int i = 0; i < N; ++i) {
    Lane row(0.0);
    WS_UNROLL
    for (int j = 0; j < N; ++j) {
      if ((((outside >> i) | (outside >> j)) & 1U) != 0) matrix[i][j] = Lane(i == j ? 1.0 : 0.0);
      row = row + magnitude(matrix[i][j]);
    }
    bound = bound * row;
  }
  constexpr unsigned all = (1U << N) - 1;
  return bound < magnitude(minor_of<all, all>(matrix));
}

// Whether the block of these variables is nearly two or more short of full rank. An expansion rounds in
// proportion to the permanent of the entries' sizes, but their own rounding moves the minor only through its
// cofactors. Where all of those cancel, the expansion's error swamps the minor.
template <unsigned Set, class Lane, int N>
WS_INLINE MaskOf<Lane> cofactors_cancel(const Square<Lane, N>& matrix) {
  constexpr double least_share = is_single<Lane> ? 1 / 64.0 : 1 / 4096.0;
  Square<Lane, N> sizes;
  Lane sensitivity(0.0);
  for_each_index<N * N>([&](auto index) {
    constexpr int i = decltype(index)::value / N;
    constexpr int j = decltype(index)::value % N;
    constexpr unsigned rows = Set & ~(1U << i);
    constexpr unsigned columns = Set & ~(1U << j);
    sizes[i][j] = magnitude(matrix[i][j]);
    if constexpr (rows != Set && columns != Set)
      sensitivity = mul_add(sizes[i][j], magnitude(minor_of<rows, columns>(matrix)), sensitivity);
  });
  const Lane without_cancelling = minor_of<Set, Set, false>(sizes) * Lane(members(Set));
  // Exact zeros stay exact.
  return (Lane(0.0) < sensitivity) & (sensitivity < without_cancelling * Lane(least_share));
}

}  // namespace weightscape::inline WS_TARGET
