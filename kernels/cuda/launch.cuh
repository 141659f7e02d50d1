#pragma once

// Included by one file for each kind of launch.

#include "kernels/cuda/entry.cuh"
#include "kernels/cuda/teams.cuh"
#include "kernels/dispatch.hpp"

namespace weightscape::inline WS_TARGET {

// A thread holds a small network in its registers; a team shares a large one, in shared memory if it fits.
struct CudaBackEnd {
  using Team = GpuTeam;
  static constexpr bool runs_lone_networks = false;
  template <class Real, int Registers>
  using SmallLane = Real;
  template <class Real>
  using LargeLane = Real;
};

template <class Kernel, class Team, class Launch>
struct RunBatch {
  Launch launch;

  // `stage` is room for the batch's memory on the chip, or null.
  WS_INLINE void operator()(std::int64_t batch, const GpuTeam& team, std::byte* stage) const {
    std::byte* home = launch.memory + batch * launch.batch_bytes;
    if constexpr (std::is_same_v<Team, Alone>) {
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

template <class Launch>
Footprint CudaEntry<Launch>::footprint(const Launch& launch) {
  return measure_footprint<CudaBackEnd>(launch);
}

template <class Launch>
void CudaEntry<Launch>::run(const Queue& queue, const Launch& launch) {
  visit_kernel<CudaBackEnd>(launch, [&](auto kernel, auto /*lane*/, auto team) {
    using Body = RunBatch<typename decltype(kernel)::Type, typename decltype(team)::Type, Launch>;
    for_each_team(queue, Body{launch}, launch.batches, launch.in_registers ? 1 : launch.model.size,
                  launch.in_registers ? 0 : launch.batch_bytes);
  });
}

}  // namespace weightscape::inline WS_TARGET
