#pragma once

// Turns a function of values into one of a warp's registers.

#include <algorithm>
#include <bit>
#include <cmath>

#include "tests/ptxsim/program.hpp"

namespace ptxsim {

using Compute = decltype(Op::compute);

// Each of these says how a type is read from a register and written to one.
template <class T>
struct Integer {
  static T read(u64 bits) { return static_cast<T>(bits); }
  static u64 write(T value) { return static_cast<u64>(value); }
};
struct Double {
  static double read(u64 bits) { return std::bit_cast<double>(bits); }
  static u64 write(double value) { return std::bit_cast<u64>(value); }
};
template <bool Flush>
struct Single {
  static u32 flushed(u32 bits) { return Flush && (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits; }
  static float read(u64 bits) { return std::bit_cast<float>(flushed(static_cast<u32>(bits))); }
  static u64 write(float value) { return value != value ? 0x7fffffff : flushed(std::bit_cast<u32>(value)); }
};
struct Upper {  // a double's upper word
  static double read(u64 bits) { return Double::read(bits >> 32 << 32); }
  static u64 write(double value) { return Double::write(value) >> 32 << 32; }
};
using Raw = Integer<u64>;
using Word = Integer<u32>;

template <class Function, class Out, class... In, std::size_t... I>
[[gnu::always_inline]] inline void apply(const Op& op, Register* r, Lanes lanes, std::index_sequence<I...>) {
  const u64* in[] = {r[op.r[I + 1]].lane...};
  u64* out = r[op.r[0]].lane;
  const auto one = [&](int l) {
    if constexpr (std::is_invocable_v<Function, decltype(In::read(0))...>) {
      out[l] = Out::write(Function{}(In::read(in[I][l])...));
    } else {
      out[l] = Out::write(Function{}(op, In::read(in[I][l])...));
    }
  };
  if (lanes != ~0U) return each_lane(lanes, one);
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (int l = 0; l < warp_size; ++l) one(l);
}

// The function takes the sources, with or without the operation before them.
template <class Out, class... In, class Function>
Compute make(Function /*function*/) {
  return [](const Op& op, Register* r, Lanes lanes) {
    apply<Function, Out, In...>(op, r, lanes, std::index_sequence_for<In...>{});
  };
}

// A comparison is the set of outcomes that it accepts: less, equal, greater and unordered.
template <class T>
Compute comparison(Mnemonic& m, Op& op) {
  constexpr int outcomes[] = {2, 5, 1, 3, 4, 6, 1, 3, 4, 6, 10, 13, 9, 11, 12, 14, 7, 8};
  const int which = m.take_one({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ", "neu",
                                "ltu", "leu", "gtu", "geu", "num", "nan"});
  if (which < 0) return nullptr;
  op.mode = outcomes[which];
  return make<Raw, T, T>([](const Op& o, auto a, auto b) -> u64 {
    return (o.mode & (a < b ? 1 : a == b ? 2 : a > b ? 4 : 8)) != 0;
  });
}

// The instructions of each family. They return null for one that they do not know.
Compute floating_instruction(Mnemonic& m, Op& op);
Compute conversion_instruction(Mnemonic& m, Op& op);
Compute integer_instruction(Mnemonic& m, Op& op);

}  // namespace ptxsim
