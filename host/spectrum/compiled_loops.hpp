#pragma once

#include <map>
#include <mutex>

#include "host/engine/family.hpp"

namespace weightscape {

// Compiles a small system's inner loop for one study: the kernel's own templates are recorded with the
// study's options and constants in place, and without its absent wires. Threads may share it.
class CompiledLoops final : public LoopCompiler {
 public:
  // A loop is compiled once the kernel's own has taken so many steps, counted over all lanes. By default that
  // has cost about as much as compiling will. The family must outlive this.
  explicit CompiledLoops(const Family& family, double after_steps = 1e7)
      : family_(family), after_steps_(after_steps) {}

  [[nodiscard]] LoopCode code_for(const SpectrumLaunch& launch, const CpuLanes& lanes) const override;

 private:
  struct Entry {
    double steps = 0;
    bool is_claimed = false;
    LoopCode code{};
  };

  const Family& family_;
  double after_steps_;
  mutable std::mutex mutex_;
  mutable std::map<std::vector<double>, Entry> entries_;  // by all that differs between the family's launches
};

}  // namespace weightscape
