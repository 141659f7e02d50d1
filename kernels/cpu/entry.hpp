#pragma once

#include "kernels/system/launch.hpp"

namespace weightscape {

enum class InstructionSet : std::uint8_t { portable, avx2, avx512 };

class Queue;

// The only symbols by which code built for an instruction set is reached.
template <InstructionSet Set, class SystemName, class Launch>
struct CpuEntry {
  static Footprint footprint(const Launch& launch);
  static void run(const Launch& launch, const Queue* /*none*/);
};

}  // namespace weightscape
