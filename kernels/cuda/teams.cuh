#pragma once

// How a launch's batches are laid out on a card's threads.

#include <algorithm>

#include "kernels/cuda/queue.cuh"
#include "kernels/lanes/scalar.hpp"
#include "kernels/team.hpp"

#ifdef __CUDA_ARCH__
#define WS_ON_DEVICE(...) __VA_ARGS__
#else
#define WS_ON_DEVICE(...)
#endif

namespace weightscape::inline WS_TARGET {

inline constexpr int warp_threads = 32;

// A power of two of a warp's threads, or a whole block. In a block, each warp exchanges values by itself.
struct GpuTeam {
  int member = 0;
  int members = 1;
  unsigned mask = 0;

  __device__ __forceinline__ static GpuTeam of(int members) {
    const int member = static_cast<int>(threadIdx.x) & (members - 1);
    return {member, members,
            members >= warp_threads ? ~0U : ((1U << members) - 1) << (threadIdx.x % warp_threads - member)};
  }

  [[nodiscard]] WS_INLINE int rank() const { return member; }
  [[nodiscard]] WS_INLINE int size() const { return members; }
  // The threads that exchange values.
  [[nodiscard]] WS_INLINE int width() const { return min(members, +warp_threads); }

  WS_INLINE void sync() const {
    WS_ON_DEVICE(if (members > warp_threads) __syncthreads(); else if (members > 1) __syncwarp(mask);)
  }

  [[nodiscard]] WS_INLINE bool any(bool condition) const {
    WS_ON_DEVICE(if (members > 1) return __any_sync(mask, condition) != 0;)
    return condition;
  }

  template <class T>
  [[nodiscard]] WS_INLINE T from([[maybe_unused]] int source, T value) const {
    WS_ON_DEVICE(if (members > 1) return __shfl_sync(mask, value, source, width());)
    return value;
  }

  template <class T>
  [[nodiscard]] WS_INLINE T highest(T value) const {
    WS_ON_DEVICE(for (int step = 1; step < width(); step *= 2) value =
                     ::max(value, __shfl_xor_sync(mask, value, step));)
    return value;
  }

  // The value of the largest size, and a positive one if there is a choice. Its bits are compared, so that
  // all agree even on a NaN.
  template <class Real>
  [[nodiscard]] WS_INLINE Real furthest(Real value) const {
    constexpr int sign = 8 * sizeof(Real) - 1;
    const auto key = highest((bits_of(value) << 1U) | (~bits_of(value) >> sign));
    return __builtin_bit_cast(Real, (key >> 1U) | (~key << sign));
  }
};

__device__ __forceinline__ std::byte* shared_memory() {
  extern __shared__ __align__(16) std::byte stages[];
  return stages;
}

template <class Body>
__global__ void __launch_bounds__(block_threads, 1)
    run_teams(const __grid_constant__ Body body, std::int64_t teams, int team_shift, unsigned stage_bytes) {
  const std::int64_t team = (std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x) >> team_shift;
  if (team >= teams) return;
  std::byte* stage = shared_memory() + (threadIdx.x >> team_shift) * stage_bytes;
  body(team, GpuTeam::of(1 << team_shift), stage_bytes == 0 ? nullptr : stage);
}

// Each team has a stage of shared memory, or none.
struct TeamShape {
  int threads = 1;
  std::size_t stage_bytes = 0;
  int block = block_threads;

  [[nodiscard]] std::size_t block_bytes() const { return stage_bytes * (block / threads); }
};

// Teams of at least `width` threads, up to a block, which stage that many bytes if they fit. They grow until
// a processor has room for the two blocks that its registers allow. There is no barrier for half a block.
inline TeamShape wide_teams(const Queue& queue, int width, std::size_t bytes) {
  // The odd word puts neighbouring teams in different banks.
  const std::size_t stage = bytes + sizeof(std::uint64_t);
  TeamShape shape{1, stage > queue.shared_bytes() ? 0 : stage};
  while (shape.threads < block_threads && (shape.threads < width || shape.threads > warp_threads ||
                                           2 * shape.block_bytes() > queue.shared_bytes())) {
    shape.threads *= 2;
  }
  return shape;
}

// Teams of just so many threads, in the blocks of which a processor has room for the most warps.
inline TeamShape narrow_teams(const Queue& queue, int threads, std::size_t bytes) {
  const auto resident = [&](const TeamShape& shape) {
    return std::min<std::size_t>(2 * block_threads, queue.blocks_with(shape.block_bytes()) * shape.block);
  };
  TeamShape best{threads, bytes, warp_threads};
  for (TeamShape shape = best; shape.block <= block_threads; shape.block *= 2) {
    if (resident(shape) > resident(best)) best = shape;
  }
  return best;
}

// With that kernel, calls body(team number, GpuTeam, stage) in each thread of each team.
template <class Body>
void for_each_team(const Queue& queue, const void* kernel, Body body, std::int64_t teams,
                   const TeamShape& shape) {
  queue.select();
  if (shape.stage_bytes > 0) {
    queue.check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     static_cast<int>(queue.shared_bytes())),
                "grant shared memory");
  }
  cudaLaunchConfig_t launch{};
  launch.gridDim = static_cast<unsigned>((teams * shape.threads + shape.block - 1) / shape.block);
  launch.blockDim = shape.block;
  launch.dynamicSmemBytes = shape.block_bytes();
  launch.stream = queue.stream();
  int shift = __builtin_ctz(shape.threads);
  auto stage_bytes = static_cast<unsigned>(shape.stage_bytes);
  void* arguments[] = {&body, &teams, &shift, &stage_bytes};
  queue.check(cudaLaunchKernelExC(&launch, kernel, arguments), "launch a kernel");
  queue.wait();
}

}  // namespace weightscape::inline WS_TARGET
