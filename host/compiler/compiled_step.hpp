#pragma once

#include <mutex>

#include "host/compiler/routine.hpp"
#include "kernels/system/equations/form.hpp"

namespace weightscape {

// A step with its Jacobian, which is compiled for each back end when that first asks. Threads may share it.
class CompiledStep final : public StepCompiler {
 public:
  // record(single, x) returns the next state. Single precision is left out unless it is asked for.
  CompiledStep(int size, bool with_single,
               const std::function<std::vector<Dual>(bool single, const std::vector<Dual>& x)>& record);
  // A step without a Jacobian, which only the kernels of orbits and banks can take. A bank's may come with a
  // filter's step.
  using Write = std::function<void(bool single, RoutineWriter& writer)>;
  CompiledStep(bool with_single, const Write& advance, const Write& filter = {});

  // Which entries of the Jacobian may differ from zero, row by row.
  [[nodiscard]] const std::vector<std::vector<bool>>& pattern() const { return pattern_; }
  // Empty without a Jacobian.
  [[nodiscard]] const Program& program(bool single) const { return programs_[single ? 1 : 0].step; }
  // The instructions of one step, if each loop runs once.
  [[nodiscard]] std::size_t length() const;

  [[nodiscard]] MachineCode machine_code(const CpuLanes& lanes) const override;
  [[nodiscard]] const char* ptx(const char* kernel, bool single) const override;

 private:
  struct Programs {
    Program step;
    Routine advance, filter{};
  };

  std::array<Programs, 2> programs_;  // double, then single
  std::vector<std::vector<bool>> pattern_;
  mutable std::mutex mutex_;
  mutable std::map<std::tuple<bool, int, bool>, MachineCode> machine_code_;
  mutable std::map<const char*, const char*> ptx_;
};

}  // namespace weightscape
