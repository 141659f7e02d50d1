// Floating-point instructions and conversions, as the PTX ISA defines them.

#include <cfenv>

#include "tests/ptxsim/operands.hpp"

namespace ptxsim {
namespace {

int take_rounding(Mnemonic& m, std::initializer_list<std::string_view> names) {
  static_assert(FE_TONEAREST == 0);
  constexpr int modes[] = {-1, FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  return modes[m.take_one(names) + 1];
}

template <class F>
Compute floating(Mnemonic& m, Op& op) {
  using T = decltype(F::read(0));
  constexpr bool wide = sizeof(T) == 8;
  const std::string_view name = m.name;
  op.cost = wide ? Cost::fp64 : Cost::fp32;
  op.rounding = std::max(0, take_rounding(m, {"rn", "rz", "rm", "rp"}));
  if (name == "setp") return comparison<F>(m, op);
  if (name == "add") return make<F, F, F>([](T a, T b) { return a + b; });
  if (name == "sub") return make<F, F, F>([](T a, T b) { return a - b; });
  if (name == "mul") return make<F, F, F>([](T a, T b) { return a * b; });
  if (name == "fma" || name == "mad")
    return make<F, F, F, F>([](T a, T b, T c) { return std::fma(a, b, c); });
  if (name == "min")
    return make<F, F, F>(
        [](T a, T b) { return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a; });
  if (name == "max")
    return make<F, F, F>(
        [](T a, T b) { return std::isnan(a) || b > a || (a == b && std::signbit(a)) ? b : a; });
  op.cost = Cost::move;  // the machine folds these into their users
  if (name == "abs") return make<F, F>([](T a) { return std::abs(a); });
  if (name == "neg") return make<F, F>([](T a) { return -a; });
  op.cost = Cost::integer;
  if (name == "copysign") return make<F, F, F>([](T a, T b) { return std::copysign(b, a); });
  const bool approximate = m.take("approx") || m.take("full");
  op.cost = wide && !approximate ? Cost::fp64_divide : Cost::sfu;
  if (wide && approximate && m.take("ftz")) {
    if (name == "rcp") return make<Upper, Upper>([](double a) { return 1 / a; });
    return name == "rsqrt" ? make<Upper, Upper>([](double a) { return 1 / std::sqrt(a); }) : nullptr;
  }
  if (name == "div") return make<F, F, F>([](T a, T b) { return a / b; });
  if (name == "rcp") return make<F, F>([](T a) { return 1 / a; });
  if (name == "sqrt") return make<F, F>([](T a) { return std::sqrt(a); });
  if (name == "rsqrt") return make<F, F>([](T a) { return 1 / std::sqrt(a); });
  if (name == "ex2") return make<F, F>([](T a) { return std::exp2(a); });
  if (name == "lg2") return make<F, F>([](T a) { return std::log2(a); });
  if (name == "sin") return make<F, F>([](T a) { return std::sin(a); });
  if (name == "cos") return make<F, F>([](T a) { return std::cos(a); });
  if (name == "tanh") return make<F, F>([](T a) { return std::tanh(a); });
  return nullptr;
}

u64 extended(u64 bits, Type type) {
  const int spare = 64 - 8 * type.bytes;
  return type.family == 's' ? static_cast<u64>(static_cast<i64>(bits << spare) >> spare)
                            : bits << spare >> spare;
}

u64 saturated(const Op& op, double value) {
  const int bits = 8 * op.type.bytes;
  const bool is_signed = op.type.family == 's';
  const double end = std::ldexp(1.0, bits - is_signed);
  if (value != value) return op.from.bytes == 8 || bits == 64 ? extended(u64{1} << (bits - 1), op.type) : 0;
  if (value >= end) return ~u64{0} >> (64 - bits + is_signed);
  return is_signed ? static_cast<u64>(static_cast<i64>(std::max(value, -end)))
                   : static_cast<u64>(std::max(value, 0.0));
}

template <class S>
Compute conversion(Mnemonic& m, Op& op) {
  const bool to_float = op.type.family == 'f', from_float = op.from.family == 'f';
  const bool to_wide = op.type.bytes == 8, from_wide = op.from.bytes == 8;
  if (!to_float && !from_float) {
    op.cost = Cost::move;
    return make<Raw, Raw>([](const Op& o, u64 a) { return extended(extended(a, o.from), o.type); });
  }
  op.cost = Cost::convert;
  const int to_whole = take_rounding(m, {"rni", "rzi", "rmi", "rpi"});
  op.rounding = std::max({0, to_whole, take_rounding(m, {"rn", "rz", "rm", "rp"})});
  if (!from_float) {
    const auto value = [](const Op& o, u64 a) -> long double {
      a = extended(a, o.from);
      return o.from.family == 's' ? static_cast<long double>(static_cast<i64>(a)) : a;
    };
    return to_wide ? make<Double, Raw>(value) : make<S, Raw>(value);
  }
  if (!to_float) {
    const auto value = [](const Op& o, double a) { return saturated(o, std::nearbyint(a)); };
    return from_wide ? make<Raw, Double>(value) : make<Raw, S>(value);
  }
  op.mode = (to_whole >= 0 ? 1 : 0) | (m.take("sat") ? 2 : 0);
  const auto value = [](const Op& o, double a) {
    if (o.mode & 1) a = std::nearbyint(a);
    return o.mode & 2 ? (a > 0 ? std::min(a, 1.0) : 0.0) : a;
  };
  if (to_wide) return from_wide ? make<Double, Double>(value) : make<Double, S>(value);
  return from_wide ? make<S, Double>(value) : make<S, S>(value);
}

}  // namespace

Compute floating_instruction(Mnemonic& m, Op& op) {
  if (op.type.bytes == 8) return floating<Double>(m, op);
  return m.take("ftz") ? floating<Single<true>>(m, op) : floating<Single<false>>(m, op);
}

Compute conversion_instruction(Mnemonic& m, Op& op) {
  op.from = m.take_type();
  if (op.from.family == 0) return nullptr;
  return m.take("ftz") ? conversion<Single<true>>(m, op) : conversion<Single<false>>(m, op);
}

}  // namespace ptxsim
