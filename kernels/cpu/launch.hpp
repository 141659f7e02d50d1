#pragma once

// Included by one file for each kind of launch, which is compiled once for each instruction set.

#include "kernels/cpu/entry.hpp"
#include "kernels/cpu/simd.hpp"
#include "kernels/dispatch.hpp"

namespace weightscape {
inline namespace WS_TARGET {

struct CpuBackEnd {
  using Team = Alone;
  // Without fused multiply-adds, a scalar would round otherwise than a lane.
  static constexpr bool runs_lone_networks = has_wide_registers;
  // More than one register of networks, so that their chains of dependent operations overlap.
  template <class Real, int Registers>
  using SmallLane =
      std::conditional_t<Registers == 1 || WS_REGISTER_BYTES == 16, Simd<Real>, Pack<Simd<Real>, Registers>>;
  template <class Real>
  using LargeLane = Simd<Real>;
};

template <class Kernel, class Launch>
WS_OUTLINE void run_batch(const Launch& launch, std::int64_t batch) {
  Arena arena(launch.memory + batch * launch.batch_bytes);
  Kernel(launch, arena, Alone{}).run(batch);
}

template <class Kernel, class Launch>
void run_batches(const Launch& launch) {
  for (std::int64_t batch = 0; batch < launch.batches; ++batch) run_batch<Kernel>(launch, batch);
}

}  // namespace WS_TARGET

template <InstructionSet Set, class Launch>
Footprint CpuEntry<Set, Launch>::footprint(const Launch& launch) {
  return measure_footprint<CpuBackEnd>(launch);
}

template <InstructionSet Set, class Launch>
void CpuEntry<Set, Launch>::run(const Launch& launch) {
  visit_kernel<CpuBackEnd>(launch, [&](auto kernel, auto /*lane*/, auto /*team*/) {
    run_batches<typename decltype(kernel)::Type>(launch);
  });
}

}  // namespace weightscape
