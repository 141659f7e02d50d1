#pragma once

// All that only a GPU can run. tests/kernels/emulated_runtime.hpp gives the same names to the host.

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "kernels/team.hpp"

namespace weightscape::inline WS_TARGET {

inline void check(cudaError_t result, const char* action) {
  if (result != cudaSuccess)
    throw std::runtime_error(std::string("the GPU failed to ") + action + ": " + cudaGetErrorString(result));
}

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

class Queue {
 public:
  explicit Queue(int number) : number_(number) {
    select();
    check(cudaGetDeviceProperties(&properties_, number), "describe itself");
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
  }
  // A destructor cannot report, and any failure has been thrown by the wait before it.
  ~Queue() { static_cast<void>(cudaStreamDestroy(stream_)); }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  [[nodiscard]] std::string name() const {
    return "cuda:" + std::to_string(number_) + " (" + properties_.name + ")";
  }
  [[nodiscard]] int processors() const { return properties_.multiProcessorCount; }
  [[nodiscard]] std::size_t memory() const { return properties_.totalGlobalMem; }

  // The current device belongs to the calling thread, and queues move between threads.
  void select() const { check(cudaSetDevice(number_), "start"); }
  void wait() const { check(cudaStreamSynchronize(stream_), "compute"); }

  void copy(void* to, const void* from, std::size_t bytes) const {
    select();
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
    wait();
  }

  // Calls body(team number, GpuTeam, stage) in each thread of each team. A team has at least `width` threads,
  // up to a block. Its stage is `bytes` of shared memory, or null if they do not fit.
  template <class Body>
  void for_each_team(const Body& body, std::int64_t teams, int width, std::size_t bytes) const {
    // The odd word puts neighbouring teams in different banks.
    std::size_t stage = bytes == 0 ? 0 : bytes + sizeof(std::uint64_t);
    const std::size_t most = properties_.sharedMemPerBlockOptin - 1024;  // the driver keeps a little
    if (stage > most) stage = 0;
    // Teams grow until a processor has room for the two blocks that its registers allow. There is no barrier
    // for half a block.
    int shift = 0;
    const auto block_bytes = [&] { return stage * (block_threads >> shift); };
    while ((1 << shift) < block_threads &&
           ((1 << shift) < width || (1 << shift) > warp_threads || 2 * block_bytes() > most)) {
      ++shift;
    }
    const auto blocks = static_cast<unsigned>(((teams << shift) + block_threads - 1) / block_threads);
    select();
    if (stage > 0) {
      check(cudaFuncSetAttribute(run_teams<Body>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(most)),
            "grant shared memory");
    }
    run_teams<<<blocks, block_threads, block_bytes(), stream_>>>(body, teams, shift,
                                                                 static_cast<unsigned>(stage));
    check(cudaGetLastError(), "launch a kernel");
    wait();
  }

 private:
  int number_;
  cudaDeviceProp properties_{};
  cudaStream_t stream_ = nullptr;
};

}  // namespace weightscape::inline WS_TARGET
