// Finds accesses that no barrier orders.

#include <algorithm>
#include <iostream>
#include <set>

#include "tests/ptxsim/machine.hpp"

namespace ptxsim {

void Machine::order_lanes(Warp& w, Lanes members) const {
  if (!settings_.seeks_races) return;
  i64 joined[warp_size] = {};
  if (members != ~0U) {
    each_lane(members, [&](int l) {
      for (int k = 0; k < warp_size; ++k) joined[k] = std::max(joined[k], w.known[l][k]);
    });
  }
  ++now;
  each_lane(members, [&](int l) { joined[l] = now; });
  each_lane(members, [&](int l) { std::ranges::copy(joined, w.known[l]); });
}

bool Machine::ordered(const Warp& w, Access earlier, const History& history) const {
  const auto time = static_cast<i64>(earlier.time);
  const bool shared =
      &history >= shared_history_.data() && &history < shared_history_.data() + shared_history_.size();
  if (time < block_time_) return shared || time < launch_time_;
  const int other = static_cast<int>(earlier.thread);
  return time < barrier_time_ || other == thread_ ||
         (other / warp_size == thread_ / warp_size && time < w.known[thread_ % warp_size][other % warp_size]);
}

// Two accesses race if one writes, not both are atomic, and no barrier lies between. Writes of one value
// may.
void Machine::record(const Warp& w, History& history, Access mine, const Op& op, bool changed) {
  const int pc = static_cast<int>(&op - code_);
  const auto check = [&](Access earlier, int earlier_op, const char* what) {
    if ((earlier.bytes & mine.bytes) != 0 && !(earlier.atomic && mine.atomic) &&
        !ordered(w, earlier, history))
      report_race(earlier, earlier_op, what);
  };
  if (op.kind == Kind::load) {
    check(history.write, history.write_op, "written");
    const int slot = ordered(w, history.reads[0], history) ? 0 : 1;
    history.reads[slot] = mine;
    history.read_ops[slot] = pc;
    return;
  }
  if (changed) check(history.write, history.write_op, "written");
  for (const int slot : {0, 1}) check(history.reads[slot], history.read_ops[slot], "read");
  history.write = mine;
  history.write_op = pc;
}

void Machine::report_race(Access earlier, int earlier_op, const char* what) {
  static std::set<std::pair<const Op*, int>> seen;
  if (!settings_.races_fail && !seen.emplace(op_, earlier_op).second) return;
  const std::string message = text("race: ", what, " by thread ", u64{earlier.thread},
                                   static_cast<i64>(earlier.time) < block_time_ ? " of another block" : "",
                                   " with no barrier since, at ", program_.where(code_[earlier_op]));
  if (settings_.races_fail) fail(cudaErrorLaunchFailure, message);
  std::cerr << "ptxsim: " << located(message) << '\n';
}

}  // namespace ptxsim
