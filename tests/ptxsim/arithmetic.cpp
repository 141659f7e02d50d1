// Instructions that move bits, and the choice among all that only compute.

#include "tests/ptxsim/operands.hpp"

namespace ptxsim {
namespace {

Compute bitwise(Mnemonic& m, Op& op) {
  const std::string_view name = m.name;
  if (name == "and") return make<Raw, Raw, Raw>([](u64 a, u64 b) { return a & b; });
  if (name == "or") return make<Raw, Raw, Raw>([](u64 a, u64 b) { return a | b; });
  if (name == "xor") return make<Raw, Raw, Raw>([](u64 a, u64 b) { return a ^ b; });
  if (name == "not") return make<Raw, Raw>([](u64 a) { return ~a; });
  if (name == "shf") {
    const int right = m.take_one({"l", "r"}), clamps = m.take_one({"wrap", "clamp"});
    op.mode = right | clamps << 1;
    return op.mode < 0 ? nullptr : make<Word, Word, Word, Word>([](const Op& o, u32 low, u32 high, u32 n) {
      n = o.mode & 2 ? std::min(n, 32U) : n & 31;
      const u64 both = u64{high} << 32 | low;
      return o.mode & 1 ? both >> n : both << n >> 32;
    });
  }
  if (name == "prmt") {
    return make<Word, Word, Word, Word>([](u32 low, u32 high, u32 choices) {
      u32 result = 0;
      for (int i = 0; i < 4; ++i, choices >>= 4) {
        const u32 byte = (u64{high} << 32 | low) >> (choices & 7) * 8 & 255;
        result |= (choices & 8 ? (byte >> 7) * 255 : byte) << 8 * i;
      }
      return result;
    });
  }
  if (name == "selp") {
    op.cost = Cost::select;
    return make<Raw, Raw, Raw, Raw>([](u64 a, u64 b, u64 p) { return p & 1 ? a : b; });
  }
  if (name != "mov") return nullptr;
  op.cost = Cost::move;
  if (op.count == 1) return make<Raw, Raw>([](u64 a) { return a; });
  // A vector of parts: the destination if mode is set, else the source.
  return [](const Op& o, Register* r, Lanes lanes) {
    const int width = 8 * o.type.bytes / o.count;
    const u64 mask = (u64{1} << width) - 1;
    each_lane(lanes, [&](int l) {
      u64 whole = o.mode ? r[o.r[o.count]].lane[l] : 0;
      for (int i = 0; i < o.count; ++i) {
        if (o.mode) r[o.r[i]].lane[l] = whole >> i * width & mask;
        if (!o.mode) whole |= (r[o.r[i + 1]].lane[l] & mask) << i * width;
      }
      if (!o.mode) r[o.r[0]].lane[l] = whole;
    });
  };
}

Compute choose(Mnemonic& m, Op& op) {
  op.type = m.take_type();
  if (op.type.family == 0) return nullptr;
  if (m.name == "cvt") return conversion_instruction(m, op);
  if (const Compute found = bitwise(m, op)) return found;
  return op.type.family == 'f' ? floating_instruction(m, op) : integer_instruction(m, op);
}

}  // namespace

void choose_arithmetic(Mnemonic& mnemonic, Op& op) { op.compute = choose(mnemonic, op); }

}  // namespace ptxsim
