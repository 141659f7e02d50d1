#pragma once

// Matrices that lie in registers.

#include "kernels/lanes/pack.hpp"

namespace weightscape::inline WS_TARGET {

template <class Lane, int N>
using Square = Pack<Pack<Lane, N>, N>;

// sum + matrix * x, from row First on.
template <int First = 0, class Lane, int N>
WS_INLINE Pack<Lane, N> add_product(Pack<Lane, N> sum, const Square<Lane, N>& matrix,
                                    const Pack<Lane, N>& x) {
  WS_UNROLL
  for (int j = 0; j < N; ++j) {
    WS_UNROLL
    for (int i = First; i < N; ++i) sum[i] = mul_add(matrix[i][j], x[j], sum[i]);
  }
  return sum;
}

// The entries from First on.
template <int First, class Lane, int N>
WS_INLINE Pack<Lane, N - First> tail(const Pack<Lane, N>& all) {
  Pack<Lane, N - First> result;
  WS_UNROLL
  for (int i = First; i < N; ++i) result[i - First] = all[i];
  return result;
}

template <class Lane, int N>
WS_INLINE Pack<Lane, N> product(const Square<Lane, N>& matrix, const Pack<Lane, N>& x) {
  Pack<Lane, N> sum;
  WS_UNROLL
  for (int j = 0; j < N; ++j) {
    WS_UNROLL
    for (int i = 0; i < N; ++i) sum[i] = j == 0 ? matrix[i][j] * x[j] : mul_add(matrix[i][j], x[j], sum[i]);
  }
  return sum;
}

}  // namespace weightscape::inline WS_TARGET
