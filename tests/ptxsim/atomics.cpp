// How an atomic instruction combines its operands with what is in memory.

#include "tests/ptxsim/operands.hpp"

namespace ptxsim {
namespace {

template <class C>
decltype(Op::combine) combination(int which) {
  switch (which) {
    case 0:
      return [](u64 old, u64 a, u64) { return C::write(C::read(old) + C::read(a)); };
    case 1:
      return [](u64 old, u64 a, u64) { return C::write(std::min(C::read(old), C::read(a))); };
    case 2:
      return [](u64 old, u64 a, u64) { return C::write(std::max(C::read(old), C::read(a))); };
    case 3:
      return [](u64 old, u64 a, u64) { return old & a; };
    case 4:
      return [](u64 old, u64 a, u64) { return old | a; };
    case 5:
      return [](u64 old, u64 a, u64) { return old ^ a; };
    case 6:
      return [](u64, u64 a, u64) { return a; };
    case 7:
      return [](u64 old, u64 a, u64 b) { return C::read(old) == C::read(a) ? b : old; };
    case 8:
      return [](u64 old, u64 a, u64) { return C::read(old) >= C::read(a) ? 0 : old + 1; };
    default:
      return nullptr;
  }
}

}  // namespace

void choose_atomic(Mnemonic& mnemonic, Op& op) {
  const int which = mnemonic.take_one({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc"});
  const bool wide = op.type.bytes == 8;
  if (op.type.bytes < 4) return;
  if (op.type.family == 'f') {
    op.combine = wide ? combination<Double>(which) : combination<Single<true>>(which);
  } else if (op.type.family == 's') {
    op.combine = wide ? combination<Integer<i64>>(which) : combination<Integer<std::int32_t>>(which);
  } else {
    op.combine = wide ? combination<Raw>(which) : combination<Word>(which);
  }
}

}  // namespace ptxsim
