// Runs a launch, one block at a time.

#include <algorithm>
#include <bit>
#include <cfenv>
#include <climits>
#include <cstring>
#include <utility>

#include "tests/ptxsim/machine.hpp"

namespace ptxsim {
namespace {

// The caller may flush subnormal numbers or round otherwise.
struct DefaultArithmetic {
  DefaultArithmetic() {
    std::fegetenv(&callers);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultArithmetic() { std::fesetenv(&callers); }
  std::fenv_t callers;
};

}  // namespace

Machine::Machine(const Launch& launch)
    : launch_(launch),
      program_(*launch.program),
      code_(program_.code.data()),
      threads_(static_cast<int>(launch.block.x * launch.block.y * launch.block.z)),
      warps_((threads_ + warp_size - 1) / warp_size),
      dynamic_start_((program_.static_shared + 15) / 16 * 16),
      shared_(launch.dynamic_shared == 0 ? program_.static_shared : dynamic_start_ + launch.dynamic_shared),
      shared_history_(shared_.size() / 4 + 1),
      local_(program_.local_bytes * threads_) {
  while (program_.files.size() < warps_.size()) {
    std::vector<Register>& file = program_.files.emplace_back(program_.registers);
    fill_with_garbage(file.data(), file.size() * sizeof(Register));
    for (const auto& [value, index] : program_.constants) std::ranges::fill(file[index].lane, value);
  }
}

void Machine::run() {
  const dim3 grid = launch_.grid;
  const u64 blocks = u64{grid.x} * grid.y * grid.z;
  Counts& counts = program_.counts;
  ++counts.launches;
  counts.threads += blocks * threads_;
  counts.most_shared = std::max<u64>(counts.most_shared, shared_.size());
  launch_time_ = ++now;
  for (u64 i = 0; i < blocks; ++i) {
    block_ = settings_.reverse && !program_.polls ? blocks - 1 - i : i;
    try {
      run_block();
    } catch (Fault& fault) {
      fault.message = located(fault.message);
      throw;
    }
  }
}

std::string Machine::located(const std::string& message) const {
  return text(message, "\n  thread ", thread_, " of block ", block_, " at ", program_.where(*op_), "\n  in ",
              program_.name);
}

void Machine::start_block() {
  const dim3 grid = launch_.grid, block = launch_.block;
  fill_with_garbage(shared_.data(), shared_.size());
  fill_with_garbage(local_.data(), local_.size());
  block_time_ = barrier_time_ = ++now;
  for (std::size_t i = 0; i < warps_.size(); ++i) {
    Warp& w = warps_[i];
    w.r = program_.files[i].data();
    w.first_thread = static_cast<int>(i) * warp_size;
    w.present = w.live = ~0U >> std::max(0, w.first_thread + warp_size - threads_);
    std::ranges::fill(w.pc, program_.entry);
    for (u64 l = 0; l < warp_size; ++l) {
      const u64 t = w.first_thread + l;
      const u64 values[] = {t % block.x,
                            t / block.x % block.y,
                            t / block.x / block.y,
                            block.x,
                            block.y,
                            block.z,
                            block_ % grid.x,
                            block_ / grid.x % grid.y,
                            block_ / grid.x / grid.y,
                            grid.x,
                            grid.y,
                            grid.z,
                            l,
                            ~0U << l,
                            launch_.dynamic_shared,
                            program_.shared_start + dynamic_start_};
      for (std::size_t k = 0; k < std::size(values); ++k) w.r[k].lane[l] = values[k];
    }
  }
}

void Machine::run_block() {
  start_block();
  do {
    for (std::size_t i = 0; i < warps_.size(); ++i)
      run_warp(warps_[settings_.reverse ? warps_.size() - 1 - i : i]);
  } while (pass_block_barrier());
}

// False once the block has ended.
bool Machine::pass_block_barrier() {
  const Op* barrier = nullptr;
  int waiting = 0;
  u32 number = 0;
  for (Warp& w : warps_) {
    each_lane(w.live, [&](int l) {
      op_ = &code_[w.pc[l]];
      thread_ = w.first_thread + l;
      if (w.at_collective >> l & 1) {
        fail(cudaErrorLaunchFailure, "wrong mask: not all lanes of 0x", std::hex,
             static_cast<u32>(w.r[op_->r[0]].lane[l]), " arrive with the same mask");
      }
      const u32 others = std::exchange(number, static_cast<u32>(w.r[op_->r[0]].lane[l]));
      if (barrier != nullptr && (number != others || (barrier != op_ && (barrier->mode || op_->mode))))
        fail(cudaErrorLaunchFailure, "divergent barrier: others wait at ", program_.where(*barrier));
      barrier = op_;
      ++waiting;
      ++w.pc[l];
    });
    w.at_block_barrier = 0;
  }
  if (waiting != 0 && waiting != threads_)
    fail(cudaErrorLaunchFailure, "divergent barrier: ", threads_ - waiting, " threads have left the block");
  barrier_time_ = ++now;
  return waiting != 0;
}

void Machine::run_warp(Warp& w) {
  while (const Lanes ready = w.live & ~w.at_block_barrier & ~w.at_collective) {
    int lead = settings_.reverse ? 31 - std::countl_zero(ready) : std::countr_zero(ready);
    Lanes lanes = 1U << lead;
    int limit = INT_MAX;
    if (settings_.lockstep) {
      each_lane(ready, [&](int l) {
        if (w.pc[l] == w.pc[lead]) {
          lanes |= 1U << l;
        } else if (code_[w.pc[l]].rank < code_[w.pc[lead]].rank) {
          limit = code_[w.pc[lead]].rank;
          lanes = 1U << (lead = l);
        } else {
          limit = std::min(limit, code_[w.pc[l]].rank);
        }
      });
    }
    run_together(w, lanes, w.pc[lead], limit);
    if (w.at_collective != 0) complete_collectives(w);
  }
}

// Until the lanes part, wait, or pass the rank at which others are ready.
void Machine::run_together(Warp& w, Lanes lanes, int pc, int limit) {
  Register* r = w.r;
  const auto send = [&](Lanes some, int to) { each_lane(some, [&](int l) { w.pc[l] = to; }); };
  thread_ = w.first_thread + std::countr_zero(lanes);
  for (; code_[pc].rank < limit; ++pc) {
    Op& op = code_[pc];
    op_ = &op;
    Lanes on = lanes;
    if (op.guard >= 0) {
      Lanes holds = 0;
      for (int l = 0; l < warp_size; ++l) holds |= static_cast<Lanes>(r[op.guard].lane[l] & 1) << l;
      on &= op.guard_negated ? ~holds : holds;
    }
    if (settings_.counts) {
      ++op.issued;
      count(op.cost, lanes);
    }
    if (on == 0) continue;
    if (op.kind == Kind::compute) {
      if (op.rounding != 0) std::fesetround(op.rounding);
      op.compute(op, r, on);
      if (op.rounding != 0) std::fesetround(FE_TONEAREST);
    } else if (op.kind <= Kind::atomic) {
      access(w, op, on);
    } else if (op.kind == Kind::copy) {
      each_lane(on, [&](int l) { std::memcpy(frame(w, l) + op.target, frame(w, l) + op.offset, op.count); });
    } else if (op.kind == Kind::active_mask) {
      each_lane(on, [&](int l) { r[op.r[0]].lane[l] = lanes; });
    } else if (op.kind == Kind::branch && on == lanes) {
      pc = op.target - 1;
    } else {
      send(lanes & ~on, pc + 1);
      return transfer(w, op, on, pc);
    }
  }
  send(lanes, pc);
}

void Machine::transfer(Warp& w, const Op& op, Lanes on, int pc) {
  if (op.kind == Kind::trap) fail(cudaErrorLaunchFailure, "a trap or a failed assertion");
  if (op.kind == Kind::exit) w.live &= ~on;
  if (op.kind == Kind::block_barrier) w.at_block_barrier |= on;
  if (op.kind > Kind::block_barrier) w.at_collective |= on;
  each_lane(on, [&](int l) {
    u64& operand = w.r[op.r[0]].lane[l];
    const auto word = static_cast<u32>(operand);
    thread_ = w.first_thread + l;
    if (op.kind == Kind::call) operand = pc + 1;
    if (op.kind == Kind::table_branch && word >= static_cast<u32>(op.count))
      fail(cudaErrorInvalidPc, "a branch beyond its table");
    if (op.kind > Kind::block_barrier && (word >> l & 1) == 0)
      fail(cudaErrorLaunchFailure, "wrong mask: 0x", std::hex, word, " leaves out its caller");
    w.pc[l] = op.kind == Kind::branch || op.kind == Kind::call ? op.target
              : op.kind == Kind::table_branch                  ? program_.tables[op.target + word]
              : op.kind == Kind::back                          ? static_cast<int>(word)
                                                               : pc;
  });
}

void execute(const Launch& launch) {
  const DefaultArithmetic arithmetic;
  Machine(launch).run();
}

}  // namespace ptxsim
