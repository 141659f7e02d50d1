#pragma once

// Included by one file for each kind of launch, which is compiled once for each system.

#include "kernels/cuda/entry.cuh"
#include "kernels/cuda/teams.cuh"
#include "kernels/this_system.hpp"

namespace weightscape {
inline namespace WS_TARGET {

// A thread holds a small system in its registers; a team shares a large one, in shared memory if it fits.
struct CudaBackEnd {
  using Team = GpuTeam;
  static constexpr bool is_wide_cpu = false;
  template <class Real, int Registers>
  using SmallLane = Real;
  template <class Real>
  using GeneralLane = Real;
};

template <class Kernel, class Launch>
struct RunBatch {
  Launch launch;

  // `stage` is room for the batch's memory on the chip, or null.
  WS_INLINE void operator()(std::int64_t batch, const GpuTeam& team, std::byte* stage) const {
    std::byte* home = launch.memory + batch * launch.batch_bytes;
    if constexpr (!in_memory<typename Kernel::Iterated>) {
      Arena arena(home);
      Kernel(launch, arena, Alone{}).run(batch);
    } else {
      if (stage != nullptr) move(stage, home, team);
      Arena arena(stage != nullptr ? stage : home);
      Kernel(launch, arena, team).run(batch);
      if (stage != nullptr) move(home, stage, team);
    }
  }

  WS_INLINE void move(std::byte* to, const std::byte* from, const GpuTeam& team) const {
    struct __attribute__((may_alias)) Word {
      std::uint64_t bits;
    };
    team.sync();
    for (std::size_t i = team.rank(); i < launch.batch_bytes / sizeof(Word); i += team.size())
      reinterpret_cast<Word*>(to)[i] = reinterpret_cast<const Word*>(from)[i];
    team.sync();
  }
};

}  // namespace WS_TARGET

template <class SystemName, class Launch>
Footprint CudaEntry<SystemName, Launch>::footprint(const Launch& launch) {
  return measure_footprint<typename Named<SystemName>::Variants, CudaBackEnd>(launch);
}

template <class SystemName, class Launch>
void CudaEntry<SystemName, Launch>::run(const Launch& launch, const Queue* queue) {
  visit_kernel<typename Named<SystemName>::Variants, CudaBackEnd>(launch, [&](auto kernel) {
    using Kernel = typename decltype(kernel)::Type;
    constexpr bool shared = in_memory<typename Kernel::Iterated>;
    for_each_team(*queue, RunBatch<Kernel, Launch>{launch}, launch.batches, shared ? launch.model.size : 1,
                  shared ? launch.batch_bytes : 0);
  });
}

}  // namespace weightscape
