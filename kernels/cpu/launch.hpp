#pragma once

// Included by one file for each kind of launch, which is compiled once for each system and instruction set.

#include "kernels/cpu/entry.hpp"
#include "kernels/cpu/simd.hpp"
#include "kernels/this_system.hpp"

namespace weightscape {
inline namespace WS_TARGET {

struct CpuBackEnd {
  using Team = Alone;
  // The others lack registers, and fused multiply-adds, without which a scalar rounds otherwise than a lane.
  static constexpr bool is_wide_cpu = has_wide_registers;
  // More than one register of systems, so that their chains of dependent operations overlap.
  template <class Real, int Registers>
  using SmallLane =
      std::conditional_t<Registers == 1 || WS_REGISTER_BYTES == 16, Simd<Real>, Pack<Simd<Real>, Registers>>;
  template <class Real>
  using GeneralLane = Simd<Real>;
};

template <class Kernel, class Launch>
WS_OUTLINE void run_batch(const Launch& launch, std::int64_t batch) {
  Arena arena(launch.memory + batch * launch.batch_bytes);
  Kernel(launch, arena, Alone{}).run(batch);
}

template <class Kernel, class Launch>
void run_batches(Launch launch) {
  using Lane = typename Kernel::Iterated::Lane;
  [[maybe_unused]] constexpr CpuLanes lanes{is_single<Lane>, lane_count<Lane>, has_wide_registers};
  if constexpr (Kernel::Iterated::compiled_at_run_time)
    launch.model.equations.code = launch.model.equations.compiler->machine_code(lanes);
  if constexpr (requires { requires Kernel::has_compiled_loop; }) {
    if (launch.loop_compiler != nullptr) launch.loop = launch.loop_compiler->code_for(launch, lanes);
  }
  for (std::int64_t batch = 0; batch < launch.batches; ++batch) run_batch<Kernel>(launch, batch);
}

template <class Lane>
using GeneralSystem = typename Named<systems::WS_SYSTEM>::Variants::template General<Lane, Alone>;

}  // namespace WS_TARGET

template <InstructionSet Set, class SystemName, class Launch>
Footprint CpuEntry<Set, SystemName, Launch>::footprint(const Launch& launch) {
  return measure_footprint<typename Named<SystemName>::Variants, CpuBackEnd>(launch);
}

template <InstructionSet Set, class SystemName, class Launch>
void CpuEntry<Set, SystemName, Launch>::run(const Launch& launch, const Queue* /*none*/) {
  visit_kernel<typename Named<SystemName>::Variants, CpuBackEnd>(
      launch, [&](auto kernel) { run_batches<typename decltype(kernel)::Type>(launch); });
}

}  // namespace weightscape
