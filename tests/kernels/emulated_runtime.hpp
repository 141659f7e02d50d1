#pragma once

// kernels/cuda/runtime.cuh for Thrust's host system, so that the CUDA back end's own code runs without a GPU.

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <barrier>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "kernels/portability.hpp"

namespace weightscape::inline WS_TARGET {

struct GpuTeam {
  int member = 0;
  int members = 1;
  std::barrier<>* barrier = nullptr;

  [[nodiscard]] int rank() const { return member; }
  [[nodiscard]] int size() const { return members; }
  void sync() const {
    if (members > 1) barrier->arrive_and_wait();
  }
};

class Queue {
 public:
  explicit Queue(int team_size) : team_size_(team_size) {}

  [[nodiscard]] static std::string name() { return "cuda:emulated"; }
  [[nodiscard]] static int processors() { return 1; }
  [[nodiscard]] static std::size_t memory() { return std::size_t{1} << 28U; }
  static void select() {}
  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

  template <class Body>
  void for_each_team(const Body& body, std::int64_t teams, int width, std::size_t bytes) const {
    // Each launch has its stage elsewhere. The largest networks have none, as on a card.
    const std::size_t shift = launches_++ % 3;
    std::vector<std::uint64_t> words(bytes / sizeof(std::uint64_t) + shift);
    std::byte* stage = bytes == 0 || bytes > 100000 ? nullptr : reinterpret_cast<std::byte*>(&words[shift]);
    const int members = lesser(width, team_size_);
    std::barrier<> barrier(members);
    const auto work = [&](int member) {
      thrust::for_each_n(thrust::device, thrust::counting_iterator<std::int64_t>(0), teams,
                         [&](std::int64_t team) { body(team, GpuTeam{member, members, &barrier}, stage); });
    };
    std::vector<std::jthread> others;
    for (int member = 1; member < members; ++member) others.emplace_back(work, member);
    work(0);
  }

 private:
  int team_size_;
  mutable std::size_t launches_ = 0;
};

}  // namespace weightscape::inline WS_TARGET
