#pragma once

// What a tangent method reports about its own reliability, lane by lane. See Doubt for the meanings.

#include "kernels/lanes/elementary.hpp"

namespace weightscape::inline WS_TARGET {

// An entry below this share of its vector's largest is negligible. It lags by 30 nats or more, and is still
// far from underflow in single precision.
inline constexpr double negligible_share = two_to(-44);

// A constant factor counts as far from singular if a pivot or determinant keeps this share of the size of its
// terms.
template <class Lane>
inline constexpr double regular_share = two_to(is_single<Lane> ? -14 : -32);

template <class Lane>
struct Doubts {
  Lane rounding;  // the nats that short cuts may have added to the last vector's growth; infinite if unknown
  MaskOf<Lane> cancelled, too_few_vectors, unexplored;
  MaskOf<Lane> regular;  // the Jacobian has a constant factor that is far from singular

  WS_INLINE static Doubts none() {
    const MaskOf<Lane> no = every_lane<Lane>(false);
    return {Lane(0.0), no, no, no, no};
  }
};

}  // namespace weightscape::inline WS_TARGET
