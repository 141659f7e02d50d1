#pragma once

#include <array>
#include <variant>

#include "kernels/bank/launch.hpp"
#include "kernels/orbit/launch.hpp"
#include "kernels/spectrum/launch.hpp"

namespace weightscape {

using AnyLaunch =
    std::variant<SpectrumLaunch, OrbitLaunch, ReceiverLaunch, TransmitLaunch, PairLaunch, RecallLaunch>;

class Queue;

// A system's kernels for one back end. Only a GPU has a queue.
struct KernelTable {
  Footprint (*footprint)(const AnyLaunch& launch);
  void (*run)(const AnyLaunch& launch, const Queue* queue);
};

struct CompiledSystem {
  std::array<KernelTable, 3> cpu;  // by InstructionSet
  KernelTable gpu;
};

namespace systems {
struct Network;
struct Compiled;  // at run time
}  // namespace systems

// For each name in that namespace that add_system has built.
template <class Name>
const CompiledSystem& compiled();

inline const CompiledSystem& kernels_of(const AnyLaunch& any) {
  return *std::visit([](const SystemLaunch& launch) { return launch.model.kernels; }, any);
}

}  // namespace weightscape
