#pragma once

#include <string>

#include "host/compiler/routine.hpp"
#include "kernels/system/equations/form.hpp"

namespace weightscape {

// A module that defines the StepFunctions `step` and `advance`. It holds no text of the user's.
std::string to_llvm_ir(const Routine& step, const Routine& advance, const CpuLanes& lanes);

// What a LoopFunction repeats, and what it does after every `interval` of those and after the last.
struct Loop {
  Program iteration, rescale;
  int interval;
  int inputs;  // values an iteration
};

// A module that defines the LoopFunctions `transient` and `measured`. Where each lane takes several
// registers, the state would not fit in them, and lies on the stack.
std::string to_llvm_ir(const Loop& transient, const Loop& measured, const CpuLanes& lanes,
                       bool several_registers);

// One presentation to a new unit. A step reads its sample and the next from Buffer::signal.
struct Listening {
  static constexpr int sum = -1;  // the lane of the state that holds the score

  Program start, unscored, scored;
  int first_scored, period;
  int inputs;        // values a step
  bool own_signals;  // each lane has its own samples
};

// A module that defines the ListenFunction `listen`.
std::string to_llvm_ir(const Listening& listening, const CpuLanes& lanes);

}  // namespace weightscape
