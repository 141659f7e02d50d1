#pragma once

// How a launch's batches are laid out on a card's threads.

#include "kernels/cuda/queue.cuh"
#include "kernels/team.hpp"

namespace weightscape::inline WS_TARGET {

inline constexpr int warp_threads = 32;

// A power of two of a warp's threads, or a whole block.
struct GpuTeam {
  int member = 0;
  int members = 1;
  unsigned mask = 0;

  [[nodiscard]] WS_INLINE int rank() const { return member; }
  [[nodiscard]] WS_INLINE int size() const { return members; }
  WS_INLINE void sync() const {
#ifdef __CUDA_ARCH__
    if (members > warp_threads) {
      __syncthreads();
    } else {
      __syncwarp(mask);
    }
#endif
  }
};

template <class Body>
__global__ void __launch_bounds__(block_threads, 1)
    run_teams(const __grid_constant__ Body body, std::int64_t teams, int team_shift, unsigned stage_bytes) {
  extern __shared__ std::uint64_t stages[];
  const std::int64_t team = (std::int64_t{blockIdx.x} * block_threads + threadIdx.x) >> team_shift;
  if (team >= teams) return;
  const int members = 1 << team_shift;
  const int member = static_cast<int>(threadIdx.x) & (members - 1);
  const unsigned mask =
      members >= warp_threads ? ~0U : ((1U << members) - 1) << (threadIdx.x % warp_threads - member);
  std::byte* stage = reinterpret_cast<std::byte*>(stages) + (threadIdx.x >> team_shift) * stage_bytes;
  body(team, GpuTeam{member, members, mask}, stage_bytes == 0 ? nullptr : stage);
}

// With that kernel, calls body(team number, GpuTeam, stage) in each thread of each team. A team has at least
// `width` threads, up to a block. Its stage is `bytes` of shared memory, or null if they do not fit.
template <class Body>
void for_each_team(const Queue& queue, const void* kernel, Body body, std::int64_t teams, int width,
                   std::size_t bytes) {
  // The odd word puts neighbouring teams in different banks.
  std::size_t stage = bytes == 0 ? 0 : bytes + sizeof(std::uint64_t);
  const std::size_t most = queue.shared_bytes();
  if (stage > most) stage = 0;
  // Teams grow until a processor has room for the two blocks that its registers allow. There is no barrier
  // for half a block.
  int shift = 0;
  const auto block_bytes = [&] { return stage * (block_threads >> shift); };
  while ((1 << shift) < block_threads &&
         ((1 << shift) < width || (1 << shift) > warp_threads || 2 * block_bytes() > most)) {
    ++shift;
  }
  queue.select();
  if (stage > 0) {
    queue.check(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(most)),
        "grant shared memory");
  }
  cudaLaunchConfig_t shape{};
  shape.gridDim = static_cast<unsigned>(((teams << shift) + block_threads - 1) / block_threads);
  shape.blockDim = block_threads;
  shape.dynamicSmemBytes = block_bytes();
  shape.stream = queue.stream();
  auto stage_bytes = static_cast<unsigned>(stage);
  void* arguments[] = {&body, &teams, &shift, &stage_bytes};
  queue.check(cudaLaunchKernelExC(&shape, kernel, arguments), "launch a kernel");
  queue.wait();
}

}  // namespace weightscape::inline WS_TARGET
