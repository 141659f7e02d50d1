#pragma once

// Telling zeros from small numbers. Where exact arithmetic gives a zero by cancellation, floating point
// leaves a rounding error, and a frame would scale that up into a tangent vector with an ordinary exponent.
// So each entry is kept beside the size of the terms that formed it, and becomes 0 if it is within their
// rounding.

#include "kernels/lanes/elementary.hpp"
#include "kernels/lanes/matrix.hpp"

namespace weightscape::inline WS_TARGET {

// Four thousand epsilons of double, since earlier steps have amplified their own rounding.
inline constexpr double cancelled_share = two_to(-40);

template <class Lane>
WS_INLINE Lane unless_cancelled(const Lane& entry, const Lane& terms) {
  return only_where(!(magnitude(entry) < terms * Lane(cancelled_share)), entry);
}

// to = scale * (matrix * from) in the first `count` columns, as `multiply` does, with the sizes of its terms.
template <class Lane, class Team>
WS_OUTLINE void multiply_with_terms(Block<Lane> matrix, Columns<Lane> from, const Lane* scale,
                                    Columns<Lane> to, Columns<Lane> terms, int count, Team team) {
  for (int j = team.rank(); j < count; j += team.size()) {
    for (int i = 0; i < from.rows; ++i) {
      Lane sum(0.0);
      Lane size(0.0);
      for (int m = 0; m < from.rows; ++m) {
        const Lane entry = matrix.data[m * matrix.stride + i];
        sum = mul_add(entry, from(m, j), sum);
        size = max(size, magnitude(entry * from(m, j)));
      }
      const Lane factor = scale == nullptr ? Lane(1.0) : scale[i];
      to(i, j) = unless_cancelled(sum, size) * factor;
      terms(i, j) = size * magnitude(factor);
    }
  }
}

}  // namespace weightscape::inline WS_TARGET
