#pragma once

#include "host/formula/formula.hpp"
#include "host/formula/functions.hpp"

namespace weightscape {

template <class Lane>
struct Outcome {
  Lane value;
  Lane by_first{0.0}, by_second{0.0};  // its derivatives by those operands
};

// What a node makes of its operands' values. The derivative of Op::choose is that of the operand chosen.
// Comparisons pass a NaN on, so that they cannot hide an argument outside a function's domain.
template <class Lane>
Outcome<Lane> operate(const Node& node, const Lane& a, const Lane& b, const Lane& c) {
  namespace f = functions;
  const Lane zero(0.0);
  const Lane one(1.0);
  const Lane nan(not_a_number);
  const auto cosh = [&] {
    const Lane half = f::exp(magnitude(a)) * Lane(0.5);
    return half + Lane(0.25) / half;
  };
  const auto sinh = [&] { return activate<false>(Activation::tanh, a).value * cosh(); };
  switch (node.op) {
    case Op::add:
      return {a + b, one, one};
    case Op::subtract:
      return {a - b, one, Lane(-1.0)};
    case Op::multiply:
      return {a * b, b, a};
    case Op::divide:
      return {a / b, one / b, -(a / b) * (one / b)};
    case Op::negate:
      return {-a, Lane(-1.0)};
    case Op::power:
      return {f::power(a, b), select(b == zero, zero, b * f::power(a, b - one)),
              select(a == zero, zero, f::power(a, b) * f::log(a))};
    case Op::whole_power:
      return {f::whole_power(a, node.index), Lane(node.index) * f::whole_power(a, node.index - 1)};
    case Op::less:
      return {select(a < b, one, select(b <= a, zero, nan))};
    case Op::less_equal:
      return {select(a <= b, one, select(b < a, zero, nan))};
    case Op::choose:
      return {select(a == zero, c, f::unless_nan(a, b))};
    case Op::activation: {
      const Response<Lane> response = activate<false>(static_cast<Activation>(node.index), a);
      return {response.value, response.slope};
    }
    case Op::exp:
      return {f::exp(a), f::exp(a)};
    case Op::log:
      return {f::log(a), one / a};
    case Op::sqrt:
      return {square_root(a), Lane(0.5) / square_root(a)};
    case Op::sign:
      return {select(a < zero, Lane(-1.0), select(zero < a, one, a))};
    case Op::floor:
      return {f::floor(a)};
    case Op::mod: {
      const Lane turns = f::floor(a * (one / b));
      const Lane rest = f::mod(a, b, turns);
      return {rest, one, (rest - a) / b};
    }
    case Op::cos:
      return {sine_cosine(a).cosine, -sine_cosine(a).sine};
    case Op::tan: {
      const Lane tangent = sine_cosine(a).sine / sine_cosine(a).cosine;
      return {tangent, mul_add(tangent, tangent, one)};
    }
    case Op::atan:
      return {f::atan2(a, one), one / mul_add(a, a, one)};
    case Op::atan2: {
      const Lane inverse = one / mul_add(a, a, b * b);
      return {f::atan2(a, b), b * inverse, -a * inverse};
    }
    case Op::sinh:
      return {sinh(), cosh()};
    case Op::cosh:
      return {cosh(), sinh()};
    case Op::erf: {
      const Lane gauss = exp_of_negative(a * a);
      return {f::erf(a, gauss), gauss * Lane(1.1283791670955126)};
    }
    default:
      return {Lane(node.number)};
  }
}

}  // namespace weightscape
