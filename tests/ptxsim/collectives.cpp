// What a warp's lanes do together: barriers, votes and shuffles.

#include <bit>

#include "tests/ptxsim/machine.hpp"

namespace ptxsim {

void Machine::complete_collectives(Warp& w) {
  const auto op_of = [&](int l) -> const Op& { return code_[w.pc[l]]; };
  const auto value = [&](int l, int operand) -> u64& { return w.r[op_of(l).r[operand]].lane[l]; };
  for (Lanes left = w.at_collective; left != 0;) {
    const int lead = std::countr_zero(left);
    const Op& op = op_of(lead);
    const auto mask = static_cast<Lanes>(value(lead, 0));
    const Lanes members = mask & w.present;
    left &= ~members;
    bool complete = (members & ~w.at_collective) == 0;
    each_lane(members & w.at_collective, [&](int l) {
      complete = complete && static_cast<Lanes>(value(l, 0)) == mask && op_of(l).kind == op.kind &&
                 op_of(l).mode == op.mode;
    });
    if (!complete) continue;
    if (op.kind == Kind::warp_barrier) {
      order_lanes(w, members);
    } else if (op.kind == Kind::vote) {
      Lanes yes = 0;
      each_lane(members, [&](int l) { yes |= static_cast<Lanes>(value(l, 2) & 1) << l; });
      const u64 result = op.mode == ballot ? yes
                         : op.mode == any  ? yes != 0
                                           : yes == members || (op.mode == uniform && yes == 0);
      each_lane(members, [&](int l) { value(l, 1) = result; });
    } else {
      u64 offered[warp_size];
      fill_with_garbage(offered, sizeof offered);
      each_lane(members, [&](int l) { offered[l] = value(l, 3); });
      each_lane(members, [&](int l) {
        const int b = value(l, 4) & 31, segment = value(l, 5) >> 8 & 31;
        const int bound = (l & segment) | (value(l, 5) & 31 & ~segment);
        const int from = op.mode == up          ? l - b
                         : op.mode == down      ? l + b
                         : op.mode == butterfly ? l ^ b
                                                : (l & segment) | (b & ~segment);
        const bool within = op.mode == up ? from >= bound : from <= bound;
        value(l, 1) = offered[within ? from : l];
        value(l, 2) = within;
      });
    }
    each_lane(members, [&](int l) { ++w.pc[l]; });
    w.at_collective &= ~members;
  }
}

}  // namespace ptxsim
