#pragma once

// The primitives from which all kernel mathematics is built, for one network a thread.
// lanes/pack.hpp and cpu/simd.hpp give the same names to wider lane types.

#include <cmath>
#include <concepts>
#include <cstdint>

#include "kernels/portability.hpp"

namespace weightscape::inline WS_TARGET {

template <class Real>
struct Format;

template <>
struct Format<double> {
  using Bits = std::uint64_t;
  static constexpr int mantissa = 52;
  static constexpr int bias = 1023;
};

template <>
struct Format<float> {
  using Bits = std::uint32_t;
  static constexpr int mantissa = 23;
  static constexpr int bias = 127;
};

template <class Lane>
struct LaneTraits {
  using Real = Lane;
  using Mask = bool;
  static constexpr int count = 1;
};

template <class Lane>
using RealOf = typename LaneTraits<Lane>::Real;
template <class Lane>
using MaskOf = typename LaneTraits<Lane>::Mask;
template <class Lane>
inline constexpr int lane_count = LaneTraits<Lane>::count;
template <class Lane>
inline constexpr bool is_single = sizeof(RealOf<Lane>) == sizeof(float);

inline constexpr double infinity = __builtin_huge_val();
inline constexpr double not_a_number = __builtin_nan("");

template <std::floating_point Real>
WS_INLINE Real mul_add(Real a, Real b, Real c) {
  if constexpr (is_single<Real>) {
    return ::fmaf(a, b, c);
  } else {
    return ::fma(a, b, c);
  }
}

template <std::floating_point Real>
WS_INLINE Real magnitude(Real a) {
  if constexpr (is_single<Real>) {
    return ::fabsf(a);
  } else {
    return ::fabs(a);
  }
}

template <std::floating_point Real>
WS_INLINE Real square_root(Real a) {
  if constexpr (is_single<Real>) {
    return ::sqrtf(a);
  } else {
    return ::sqrt(a);
  }
}

// Both return their second argument if either is NaN, so callers put second what must not hide one.
template <std::floating_point Real>
WS_INLINE Real min(Real a, Real b) {
  return a < b ? a : b;
}

template <std::floating_point Real>
WS_INLINE Real max(Real a, Real b) {
  return a > b ? a : b;
}

template <std::floating_point Real>
WS_INLINE Real select(bool condition, Real chosen, Real otherwise) {
  return condition ? chosen : otherwise;
}

// a, or else 0. With `either`, it is a select that needs less of a CPU.
template <std::floating_point Real>
WS_INLINE Real only_where(bool condition, Real a) {
  return condition ? a : Real(0);
}

// For an operand of several operations, which a CPU's compiler would load again for each.
template <std::floating_point Real>
WS_INLINE Real in_register(Real a) {
  return a;
}

WS_INLINE bool any(bool condition) { return condition; }

template <std::floating_point Real>
WS_INLINE typename Format<Real>::Bits bits_of(Real a) {
  return __builtin_bit_cast(typename Format<Real>::Bits, a);
}

// The one that is not +0.
template <std::floating_point Real>
WS_INLINE Real either(Real a, Real b) {
  return __builtin_bit_cast(Real, bits_of(a) | bits_of(b));
}

// a, negated where sign is negative.
template <std::floating_point Real>
WS_INLINE Real times_sign(Real a, Real sign) {
  return __builtin_bit_cast(Real, bits_of(a) ^ (bits_of(sign) & bits_of(Real(-0.0))));
}

// Moves the lowest bits of a's mantissa into the exponent field.
template <std::floating_point Real>
WS_INLINE Real shift_to_exponent(Real a) {
  return __builtin_bit_cast(Real, bits_of(a) << Format<Real>::mantissa);
}

// Moves the exponent field of a, which is not negative, into the lowest bits of carrier.
template <std::floating_point Real>
WS_INLINE Real shift_from_exponent(Real a, Real carrier) {
  return __builtin_bit_cast(Real, (bits_of(a) >> Format<Real>::mantissa) | bits_of(carrier));
}

template <std::floating_point Real>
WS_INLINE Real lane_of(const Real& a, int /*lane*/) {
  return a;
}

template <std::floating_point Real>
WS_INLINE void set_lane(Real& a, int /*lane*/, Real value) {
  a = value;
}

template <std::floating_point Real>
WS_INLINE void to_integers(Real a, int* each_lane) {
  *each_lane = static_cast<int>(a);
}

// Lane l of the result is lane l of the value that lies offsets[l] bytes on.
template <std::floating_point Real>
WS_INLINE Real gather(const Real* values, const int* offsets) {
  return values[*offsets / static_cast<int>(sizeof(Real))];
}

WS_INLINE bool lane_of(const bool& condition, int /*lane*/) { return condition; }

}  // namespace weightscape::inline WS_TARGET
