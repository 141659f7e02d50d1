#pragma once

#include "kernels/lanes/elementary.hpp"
#include "kernels/system/network/form.hpp"

namespace weightscape::inline WS_TARGET {

// The true slope is slope * 2^depth. Deep in saturation it is far below the smallest number.
template <class Lane>
struct Response {
  Lane value, slope, depth;
};

// phi(u) and its slope, which at a kink is the one to the right. A NaN stays a NaN.
// Without Deep the depth is 0, and a slope that underflows is 0.
template <bool Deep, class Lane>
WS_INLINE Response<Lane> activate(Activation kind, const Lane& u) {
  const Lane zero(0.0);
  const Lane one(1.0);
  switch (kind) {
    case Activation::tanh: {
      const Decay<Lane> e = decay<Deep>(magnitude(u), 2 * log2_e);
      const Lane inverse = one / mul_add(e.scale, e.numerator, e.denominator);
      // Written so that a small u keeps its relative accuracy, and the slope never comes from 1 - tanh^2.
      const Lane top = times_sign(mul_add(one - e.scale, e.numerator, -e.difference), u);
      const Lane lower = e.numerator * e.floored_scale * inverse;  // (1 - |tanh|) / 2
      return {top * inverse, lower * mul_add(lower, Lane(-4.0), Lane(4.0)), e.depth};
    }
    case Activation::tent: {
      const Lane inside = select(u < zero, Lane(2.0), Lane(-2.0));
      return {mul_add(min(one, magnitude(u)), Lane(-2.0), one),
              select((Lane(-1.0) <= u) & (u < one), inside, zero), zero};
    }
    case Activation::logistic: {
      const Decay<Lane> e = decay<Deep>(magnitude(u), log2_e);
      const Lane inverse = one / mul_add(e.scale, e.numerator, e.denominator);
      const Lane upper = e.denominator * inverse;
      const Lane lower = e.numerator * inverse;
      return {select(u < zero, lower * e.scale, upper), upper * lower * e.floored_scale, e.depth};
    }
    case Activation::clip:
      return {max(Lane(-1.0), min(one, u)), select((Lane(-1.0) <= u) & (u < one), one, zero), zero};
    case Activation::square:
      return {u * u, u + u, zero};
    case Activation::cube:
      return {u * u * u, u * u * Lane(3.0), zero};
    case Activation::abs:
      return {magnitude(u), select(u < zero, Lane(-1.0), one), zero};
    case Activation::relu:
      return {max(zero, u), select(u < zero, zero, one), zero};
    case Activation::sin: {
      const SineCosine<Lane> both = sine_cosine(u);
      return {both.sine, both.cosine, zero};
    }
    case Activation::gauss: {
      const Decay<Lane> e = decay<Deep>(u * u, log2_e);
      const Lane ratio = e.numerator / e.denominator;
      return {ratio * e.scale, Lane(-2.0) * u * ratio * e.floored_scale, e.depth};
    }
    case Activation::identity:
      break;
  }
  return {u, one, zero};
}

}  // namespace weightscape::inline WS_TARGET
