#pragma once

// A volume in tangent space, held as the vector of its minors (its Plucker coordinates).

#include "kernels/general_position.hpp"
#include "kernels/tangent/doubts.hpp"
#include "kernels/tangent/minors.hpp"

namespace weightscape::inline WS_TARGET {

template <unsigned Set, class Lane, int N>
WS_INLINE Lane product_of(const Pack<Lane, N>& factors) {
  constexpr int first = first_member(Set);
  if constexpr (members(Set) == 1) {
    return factors[first];
  } else {
    return factors[first] * product_of<Set ^ (1U << first)>(factors);
  }
}

// Vectors are kept near 2^height, and rescaled by a power of two every `interval` steps. One that falls below
// 2^floor in between may have lost digits.
template <class Lane>
struct Range {
  static constexpr int interval = is_single<Lane> ? 2 : 8;
  static constexpr int height = is_single<Lane> ? 80 : 60;
  static constexpr int floor = is_single<Lane> ? -96 : -960;
  static constexpr double top = two_to(height);
  static constexpr double bottom = two_to(floor);
  // One that shrinks by more bits than this in between may hold nothing but rounding.
  static constexpr int suspect_bits = is_single<Lane> ? 18 : 36;
};

// Whether a cell stayed within what this method can do. With a piecewise constant Jacobian zeros are exact,
// and a volume may rightly die, unless a negligible minor that would have survived has underflowed before.
// With others, a volume that dies has underflowed.
template <class Lane>
struct RangeFlags {
  MaskOf<Lane> negligible, lost, cancelled;
};

// The k-volume spanned by the first K tangent vectors in N dimensions, by its minors.
template <class Lane, int N, int K>
struct Volume {
  static constexpr int size = subset_count(N, K);
  using Vector = Pack<Lane, size>;
  using Matrix = Square<Lane, size>;

  Vector minors;
  Lane halvings;  // taken out since the last report

  WS_INLINE static Matrix compound(const Square<Lane, N>& matrix) {
    Matrix result;
    for_each_index<size * size>([&](auto index) {
      constexpr int i = decltype(index)::value / size;
      constexpr int j = decltype(index)::value % size;
      result[i][j] = minor_of<subset(K, i), subset(K, j)>(matrix);
    });
    return result;
  }

  WS_INLINE void scale_by(const Pack<Lane, N>& diagonal) {
    for_each_index<size>([&](auto index) {
      constexpr int i = decltype(index)::value;
      minors[i] = minors[i] * product_of<subset(K, i)>(diagonal);
    });
  }

  WS_INLINE void map_by(const Square<Lane, N>& matrix) {
    if constexpr (N == 4 && K == 2) {
      map_plane_by(matrix);
    } else {
      minors = product(compound(matrix), minors);
    }
  }

  // As an antisymmetric matrix B, a plane maps to M B M^T, which is cheaper than 36 minors.
  WS_INLINE void map_plane_by(const Square<Lane, N>& matrix) {
    Square<Lane, N> half(0.0);
    for_each_index<size*(N - 1)>([&](auto index) {
      constexpr int row = decltype(index)::value / size;
      constexpr int pair = decltype(index)::value % size;
      constexpr int a = first_member(subset(2, pair));
      constexpr int b = first_member(subset(2, pair) ^ (1U << a));
      half[row][b] = mul_add(matrix[row][a], minors[pair], half[row][b]);
      half[row][a] = mul_add(-matrix[row][b], minors[pair], half[row][a]);
    });
    for_each_index<size>([&](auto index) {
      constexpr int pair = decltype(index)::value;
      constexpr int a = first_member(subset(2, pair));
      constexpr int b = first_member(subset(2, pair) ^ (1U << a));
      minors[pair] = half[a][0] * matrix[b][0];
      WS_UNROLL
      for (int j = 1; j < N; ++j) minors[pair] = mul_add(half[a][j], matrix[b][j], minors[pair]);
    });
  }

  // `outside` has a bit for each dimension that is not part of the block.
  WS_INLINE void restart(const MaskOf<Lane>& lanes, unsigned outside) {
    Square<double, N> frame;
    WS_UNROLL
    for (int i = 0; i < N; ++i) {
      WS_UNROLL
      for (int j = 0; j < N; ++j) frame[i][j] = general_position(i, j);
    }
    for_each_index<size>([&](auto index) {
      constexpr int i = decltype(index)::value;
      constexpr unsigned rows = subset(K, i);
      const double start =
          (rows & outside) != 0 ? 0 : minor_of<rows, (1U << K) - 1>(frame) * Range<Lane>::top;
      minors[i] = select(lanes, Lane(start), minors[i]);
    });
  }

  [[nodiscard]] WS_INLINE Lane largest_minor() const {
    Lane peak = magnitude(minors[0]);
    WS_UNROLL
    for (int i = 1; i < size; ++i) peak = max(peak, magnitude(minors[i]));
    return peak;
  }

  // Where minors may rightly be 0, one that fades has to be caught on its way there.
  WS_INLINE void watch(bool may_cancel, RangeFlags<Lane>& flags) const {
    const Lane peak = largest_minor();
    const Lane negligible = peak * Lane(negligible_share);
    WS_UNROLL
    for (int i = 0; size > 1 && i < size; ++i) {
      const Lane entry = magnitude(minors[i]);
      flags.negligible = flags.negligible | ((Lane(0.0) < entry) & (entry < negligible));
    }
    constexpr double suspect = Range<Lane>::top / two_to(Range<Lane>::suspect_bits);
    if (may_cancel) flags.cancelled = flags.cancelled | ((Lane(0.0) < peak) & (peak < Lane(suspect)));
  }

  [[nodiscard]] WS_INLINE MaskOf<Lane> has_negligible_minor(unsigned outside) const {
    Lane least(infinity);
    for_each_index<size>([&](auto index) {
      constexpr unsigned rows = subset(K, decltype(index)::value);
      if ((rows & outside) == 0) least = min(least, magnitude(minors[decltype(index)::value]));
    });
    return least < largest_minor() * Lane(negligible_share);
  }

  WS_INLINE void rescale(bool exact_zeros, RangeFlags<Lane>& flags) {
    Lane peak = largest_minor();
    if (exact_zeros) {
      peak = max(Lane(Range<Lane>::bottom), peak);
    } else {
      flags.lost = flags.lost | (peak < Lane(Range<Lane>::bottom));
    }
    const Lane doublings = Lane(Range<Lane>::height) - binary_exponent(peak);
    const Lane factor = power_of_two(doublings);
    WS_UNROLL
    for (int i = 0; i < size; ++i) minors[i] = minors[i] * factor;
    halvings = halvings - doublings;
  }

  [[nodiscard]] WS_INLINE Lane square_norm(unsigned outside) const {
    Lane square(0.0);
    for_each_index<size>([&](auto index) {
      constexpr int i = decltype(index)::value;
      constexpr unsigned rows = subset(K, i);
      const Lane entry = minors[i] * Lane(1 / Range<Lane>::top);
      if ((rows & outside) == 0) square = mul_add(entry, entry, square);
    });
    return square;
  }

  // Growth in nats since the last report, when the logarithm of the norm was `level`; -inf once dead.
  WS_INLINE Lane report(const Lane& now, Lane& level) {
    const Lane growth = select(now == Lane(-infinity), now, mul_add(halvings, Lane(ln2), now - level));
    level = now;
    halvings = Lane(0.0);
    return growth;
  }
};

}  // namespace weightscape::inline WS_TARGET
