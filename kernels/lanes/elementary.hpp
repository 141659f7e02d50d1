#pragma once

// Elementary functions for any lane type. A lane's result never depends on its neighbours, as it may in a
// vector library that branches on the whole register. tests/kernels/activation_test.cpp holds the errors.

#include "kernels/lanes/pack.hpp"

namespace weightscape::inline WS_TARGET {

inline constexpr double ln2 = 0.6931471805599453;
inline constexpr double log2_e = 1.4426950408889634;
inline constexpr double pi = 3.141592653589793;

constexpr WS_INLINE double two_to(int exponent) {
  double result = 1;
  for (; exponent > 0; --exponent) result *= 2;
  for (; exponent < 0; ++exponent) result /= 2;
  return result;
}

template <class Lane>
struct Limits {
  static constexpr int mantissa = Format<RealOf<Lane>>::mantissa;
  static constexpr int bias = Format<RealOf<Lane>>::bias;
  static constexpr double epsilon = two_to(-mantissa);
  static constexpr double least_normal = two_to(1 - bias);
  // Adding this rounds a number to an integer, which is then in the lowest bits.
  static constexpr double rounder = 1.5 * two_to(mantissa);
  static constexpr double roundable = two_to(mantissa - 2);
};

// floor(log2 a) for a normal a > 0; -bias for 0.
template <class Lane>
WS_INLINE Lane binary_exponent(const Lane& a) {
  using L = Limits<Lane>;
  return shift_from_exponent(a, Lane(L::rounder)) - Lane(L::rounder + L::bias);
}

// 2^k for a whole k in (-bias, bias]; 0 for k = -bias.
template <class Lane>
WS_INLINE Lane power_of_two(const Lane& k) {
  return shift_to_exponent(k + Lane(Limits<Lane>::rounder + Limits<Lane>::bias));
}

// The same for any whole k, held between 2^least and the largest power.
template <class Lane>
WS_INLINE Lane bounded_power(const Lane& k, int least = -Limits<Lane>::bias) {
  return power_of_two(min(Lane(Limits<Lane>::bias), max(Lane(least), k)));
}

// A decaying exponential, as scale * numerator / denominator. The division is left to the caller, who
// can merge it with one of its own.
template <class Lane>
struct Decay {
  Lane numerator, denominator;
  Lane difference;            // numerator - denominator, without cancellation
  Lane scale;                 // a power of two; 0 once the exponential underflows
  Lane floored_scale, depth;  // the scale again as floored_scale * 2^depth, which does not underflow
};

// The least floored_scale is 2 to minus this.
template <class Lane>
inline constexpr int scale_floor = is_single<Lane> ? 40 : 300;

// 2^(-rate * a) for a >= 0, from 2^r = (even + odd) / (even - odd). odd / even is a rational interpolant of
// tanh(r ln 2 / 2) at Chebyshev nodes of |r| <= 1/2, with a relative error of 5e-18 (double) or 6e-10
// (single). Without Deep the depth is 0.
template <bool Deep, class Lane>
WS_INLINE Decay<Lane> decay(const Lane& a, double rate) {
  using L = Limits<Lane>;
  const Lane limited = min(Lane((Deep ? L::roundable : L::bias) / rate), a);
  const Lane rounded = mul_add(limited, Lane(-rate), Lane(L::rounder + L::bias));
  const Lane halvings = Lane(L::rounder + L::bias) - rounded;
  const Lane r = mul_add(limited, Lane(-rate), halvings);
  const Lane z = r * r;
  Lane even;
  Lane odd_per_r;
  if constexpr (is_single<Lane>) {
    even = z + Lane(20.818168445125952);
    odd_per_r = mul_add(z, Lane(0.05770039811581667), Lane(7.215027377212141));
  } else {
    even = mul_add(z + Lane(233.1777519752325), z, Lane(4368.078795177389));
    odd_per_r =
        mul_add(mul_add(z, Lane(0.023094399453830353), Lane(20.2016706494636)), z, Lane(1513.860750670445));
  }
  const Lane odd = r * odd_per_r;
  Decay<Lane> result;
  result.numerator = even + odd;
  result.denominator = even - odd;
  result.difference = odd + odd;
  if constexpr (Deep) {
    const Lane kept = min(Lane(scale_floor<Lane>), halvings);
    result.scale = power_of_two(-min(Lane(L::bias), halvings));
    result.floored_scale = power_of_two(-kept);
    result.depth = mul_add(limited - a, Lane(rate), kept - halvings);
  } else {
    result.floored_scale = result.scale = shift_to_exponent(rounded);
    result.depth = Lane(0.0);
  }
  return result;
}

// exp(-a) for a >= 0.
template <class Lane>
WS_INLINE Lane exp_of_negative(const Lane& a) {
  const Decay<Lane> e = decay<false>(a, log2_e);
  return e.scale * (e.numerator / e.denominator);
}

// ln a for a >= 0, within 2 ulp, by the series of 2 artanh. It is -inf below the normal range.
template <class Lane>
WS_OUTLINE Lane logarithm(Lane a) {
  const Lane exponent = binary_exponent(a * Lane(1.4142135623730951));
  const Lane mantissa = a * power_of_two(-exponent);
  const Lane s = (mantissa - Lane(1.0)) / (mantissa + Lane(1.0));
  const Lane z = s * s;
  Lane series(0.0);
  WS_UNROLL
  for (int power = is_single<Lane> ? 9 : 21; power > 0; power -= 2) {
    series = mul_add(series, z, Lane(2.0 / power));
  }
  return select(a < Lane(Limits<Lane>::least_normal), Lane(-infinity),
                mul_add(exponent, Lane(ln2), s * series));
}

// sin r for |r| <= pi / 2, interpolated at Chebyshev nodes: the error is 2e-18 (double) or 3e-8 (single).
template <class Lane>
WS_INLINE Lane central_sine(const Lane& r) {
  const Lane z = r * r;
  Lane p;
  if constexpr (is_single<Lane>) {
    p = mul_add(z, Lane(2.634756391811781e-06), Lane(-0.00019822739488631103));
    p = mul_add(p, z, Lane(0.008333242135096938));
    p = mul_add(p, z, Lane(-0.16666665963821187));
  } else {
    p = mul_add(z, Lane(2.7314447669863995e-15), Lane(-7.643970296798572e-13));
    p = mul_add(p, z, Lane(1.6058977312464087e-10));
    p = mul_add(p, z, Lane(-2.5052107616996182e-08));
    p = mul_add(p, z, Lane(2.7557319219163234e-06));
    p = mul_add(p, z, Lane(-0.00019841269841254974));
    p = mul_add(p, z, Lane(0.008333333333333316));
    p = mul_add(p, z, Lane(-0.16666666666666666));
  }
  return mul_add(p * z, r, r);
}

template <class Lane>
struct SineCosine {
  Lane sine, cosine;
};

// Both are NaN where |u| is so large that neighbouring numbers lie a quarter of a radian apart.
template <class Lane>
WS_INLINE SineCosine<Lane> sine_cosine(const Lane& u) {
  using L = Limits<Lane>;
  constexpr double pi_rest = is_single<Lane> ? -8.742278000372485e-08 : 1.2246467991473532e-16;
  const Lane turns = mul_add(u, Lane(0.5 / pi), Lane(L::rounder)) - Lane(L::rounder);
  const Lane reduced = mul_add(turns, Lane(-2 * pi_rest), mul_add(turns, Lane(-2 * pi), u));
  const Lane angle = select(magnitude(u) < Lane(L::roundable), magnitude(reduced), Lane(not_a_number));
  return {times_sign(central_sine(min(Lane(pi) - angle + Lane(pi_rest), angle)), reduced),
          central_sine(Lane(pi / 2) - angle + Lane(pi_rest / 2))};
}

}  // namespace weightscape::inline WS_TARGET
