#pragma once

// Included by one file for each kind of launch.

#include "kernels/cuda/entry.cuh"
#include "kernels/dispatch.hpp"

namespace weightscape::inline WS_TARGET {

// A thread holds a small network in its registers; a team shares a large one.
struct CudaBackEnd {
  using Team = GpuTeam;
  template <class Real, int Registers>
  using SmallLane = Real;
  template <class Real>
  using LargeLane = Real;
};

template <class Kernel, class Team, class Launch>
struct RunBatch {
  Launch launch;

  WS_INLINE void operator()(std::int64_t batch, const GpuTeam& team) const {
    Arena arena(launch.memory + batch * launch.batch_bytes);
    if constexpr (std::is_same_v<Team, Alone>) {
      Kernel(launch, arena, Alone{}).run(batch);
    } else {
      Kernel(launch, arena, team).run(batch);
    }
  }
};

template <class Launch>
Footprint CudaEntry<Launch>::footprint(const Launch& launch) {
  return measure_footprint<CudaBackEnd>(launch);
}

template <class Launch>
void CudaEntry<Launch>::run(const Queue& queue, const Launch& launch) {
  visit_kernel<CudaBackEnd>(launch, [&](auto kernel, auto /*lane*/, auto team) {
    using Body = RunBatch<typename decltype(kernel)::Type, typename decltype(team)::Type, Launch>;
    queue.for_each_team(Body{launch}, launch.batches, launch.in_registers ? 1 : launch.model.size);
  });
}

}  // namespace weightscape::inline WS_TARGET
