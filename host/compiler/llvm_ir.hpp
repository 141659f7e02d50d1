#pragma once

#include <string>

#include "host/compiler/program.hpp"
#include "kernels/system/equations/form.hpp"

namespace weightscape {

// A module that defines the StepFunctions `step` and `advance`. It holds no text of the user's.
std::string to_llvm_ir(const Program& step, const Program& advance, const CpuLanes& lanes);

}  // namespace weightscape
