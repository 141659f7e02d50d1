#pragma once

// Systems whose step is compiled at run time. Their kernels are built beforehand around a gap: a call on a
// CPU, and a marker in the PTX on a GPU.

#include <cstdint>

namespace weightscape {

// The state, the Jacobian column by column, and the system's numbers are arrays of a lane type.
using StepFunction = void (*)(void* state, void* jacobian, const void* numbers, const double* input);

struct MachineCode {
  StepFunction step;
  StepFunction advance;  // without the Jacobian
};

struct CpuLanes {
  bool single;
  int count;
  bool fused;  // a mul_add rounds once
};

class StepCompiler {
 public:
  [[nodiscard]] virtual MachineCode machine_code(const CpuLanes& lanes) const = 0;
  // That kernel's PTX with its gaps filled. Both texts last as long as the process.
  [[nodiscard]] virtual const char* ptx(const char* kernel, bool single) const = 0;

 protected:
  ~StepCompiler() = default;
};

struct EquationsForm {
  const StepCompiler* compiler;  // in the host's memory; null for other systems
  MachineCode code;              // which a CPU's launch fills in
  int numbers;
  // Of each number. With angles, that of each variable's modulus follows, or -1.
  const std::int32_t* slots;
  int weight_slots;  // those below this are a network's weights
  bool has_angles;
};

}  // namespace weightscape
