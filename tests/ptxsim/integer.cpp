// Integer instructions, as the PTX ISA defines them.

#include "tests/ptxsim/operands.hpp"

namespace ptxsim {
namespace {

// add, sub and mad with a carry in or out. For sub it is the borrow.
enum CarryMode : std::uint8_t {
  carry_in = 1,
  carry_out = 2,
  subtracts = 4,
  low_product = 8,
  high_product = 16
};

template <class T>
void with_carry(const Op& op, Register* r, Lanes lanes) {
  using Wide = unsigned __int128;
  constexpr int bits = 8 * sizeof(T);
  each_lane(lanes, [&](int l) {
    const auto source = [&](int i) { return Wide(static_cast<T>(r[op.r[i]].lane[l])); };
    const bool product = (op.mode & (low_product | high_product)) != 0;
    const Wide a =
        !product ? source(1) : static_cast<T>(source(1) * source(2) >> (op.mode & high_product ? bits : 0));
    const Wide b = source(product ? 3 : 2) + (op.mode & carry_in ? r[carry].lane[l] : 0);
    const Wide result = op.mode & subtracts ? a - b : a + b;
    r[op.r[0]].lane[l] = static_cast<T>(result);
    if (op.mode & carry_out) r[carry].lane[l] = (result >> bits) != 0;
  });
}

template <class T>
Compute integral(Mnemonic& m, Op& op) {
  using I = Integer<T>;
  using U = std::make_unsigned_t<T>;
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  constexpr u32 bits = 8 * sizeof(T);
  const std::string_view name = m.name;
  if (name == "setp") return comparison<I>(m, op);
  const int half = name == "mul" || name == "mad" || name == "madc" ? m.take_one({"lo", "hi", "wide"}) : -1;
  op.mode =
      (m.take("cc") ? carry_out : 0) | (name == "addc" || name == "subc" || name == "madc" ? carry_in : 0);
  if (op.mode != 0) {
    op.mode |= (name.starts_with("sub") ? subtracts : 0) | (half == 0   ? low_product
                                                            : half == 1 ? high_product
                                                                        : 0);
    return std::is_signed_v<T> && half == 1 ? nullptr : with_carry<U>;
  }
  if (name == "add") return make<I, Raw, Raw>([](u64 a, u64 b) { return a + b; });
  if (name == "sub") return make<I, Raw, Raw>([](u64 a, u64 b) { return a - b; });
  if (name == "mul" && half == 0) return make<I, Raw, Raw>([](u64 a, u64 b) { return a * b; });
  if (name == "mul" && half == 1) return make<I, I, I>([](T a, T b) { return Wide(a) * b >> bits; });
  if (name == "mul" && half == 2) return make<Raw, I, I>([](T a, T b) { return u64(a) * u64(b); });
  if (name == "mad" && half == 0)
    return make<I, Raw, Raw, Raw>([](u64 a, u64 b, u64 c) { return a * b + c; });
  if (name == "mad" && half == 1)
    return make<I, I, I, I>([](T a, T b, T c) { return (Wide(a) * b >> bits) + c; });
  if (name == "mad" && half == 2)
    return make<Raw, I, I, Raw>([](T a, T b, u64 c) { return u64(a) * u64(b) + c; });
  // A GPU does not trap on a division by zero, whose result is unspecified.
  if (name == "div") return make<I, I, I>([](T a, T b) { return b == 0 ? T(-1) : T(Wide(a) / b); });
  if (name == "rem") return make<I, I, I>([](T a, T b) { return b == 0 ? T(-1) : T(Wide(a) % b); });
  if (name == "neg") return make<I, Raw>([](u64 a) { return -a; });
  if (name == "abs") return make<I, I>([](T a) { return a > 0 ? u64(a) : -u64(a); });
  if (name == "min") return make<I, I, I>([](T a, T b) { return std::min(a, b); });
  if (name == "max") return make<I, I, I>([](T a, T b) { return std::max(a, b); });
  if (name == "shl") return make<I, Raw, Word>([](u64 a, u32 n) { return n >= bits ? 0 : a << n; });
  if (name == "shr")
    return make<I, I, Word>([](T a, u32 n) { return n >= bits ? a >> (bits - 1) >> 1 : a >> n; });
  if (name == "popc") return make<Word, I>([](T a) { return std::popcount(U(a)); });
  if (name == "clz") return make<Word, I>([](T a) { return std::countl_zero(U(a)); });
  if (name == "bfind" && std::is_unsigned_v<T>) {
    op.mode = m.take("shiftamt");
    return make<Word, I>([](const Op& o, T a) -> u32 {
      return a == 0 ? ~0U : o.mode ? std::countl_zero(U(a)) : bits - 1 - std::countl_zero(U(a));
    });
  }
  if (name == "brev") {
    return make<I, Raw>([](u64 a) {
      u64 result = 0;
      for (u32 i = 0; i < bits; ++i) result = result << 1 | (a >> i & 1);
      return result;
    });
  }
  if (name == "bfe") {
    return make<I, I, Word, Word>([](T a, u32 at, u32 length) -> Wide {
      length = std::min(length & 255, 64U);
      return length == 0 ? 0 : Wide(a) >> std::min(at & 255, 64U) << (128 - length) >> (128 - length);
    });
  }
  if (name == "bfi") {
    return make<I, Raw, Raw, Word, Word>([](u64 field, u64 into, u32 at, u32 length) {
      at &= 255;
      if (at >= bits) return into;
      const u64 mask = ((length & 255) >= 64 ? ~u64{0} : (u64{1} << (length & 255)) - 1) << at;
      return (into & ~mask) | (field << at & mask);
    });
  }
  return nullptr;
}

}  // namespace

Compute integer_instruction(Mnemonic& m, Op& op) {
  const Type type = op.type;
  const bool is_signed = type.family == 's';
  if (type.bytes == 2) return is_signed ? integral<std::int16_t>(m, op) : integral<std::uint16_t>(m, op);
  if (type.bytes == 4) return is_signed ? integral<std::int32_t>(m, op) : integral<u32>(m, op);
  if (type.bytes == 8) return is_signed ? integral<i64>(m, op) : integral<u64>(m, op);
  return nullptr;
}

}  // namespace ptxsim
