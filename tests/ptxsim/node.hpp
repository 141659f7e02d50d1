#pragma once

// The simulated machine behind the CUDA runtime's entry points. One lock covers them all.
// Work on a stream is put off until something waits for it, so that a missing wait shows.

#include <deque>
#include <functional>
#include <mutex>

#include "tests/ptxsim/cards.hpp"
#include "tests/ptxsim/program.hpp"

// What a cudaStream_t points to.
struct CUstream_st {
  int device;
  bool blocking, alive = true;
  std::deque<std::function<void()>> work{};
  std::uint64_t begun = 0;

  [[nodiscard]] std::uint64_t end() const { return begun + work.size(); }
  void run_to(std::uint64_t position) {
    while (begun < position) {
      const std::function<void()> next = std::move(work.front());
      work.pop_front();
      ++begun;
      next();
    }
  }
};

namespace ptxsim {

// A card as this process sees it.
struct Context {
  Card card;
  int slot;           // in PTXSIM_CARDS, whatever CUDA_VISIBLE_DEVICES says
  std::string state;  // empty, busy, crowded or broken
  bool waits_asleep = false;
  cudaError_t sticky = cudaSuccess;  // after a fault in a kernel, every call fails with it
};

struct Node {
  Node();

  std::mutex mutex;
  std::vector<Context> devices;
  std::deque<CUstream_st> streams;  // each device's default stream comes first
};

// Never destroyed, since programs call in from their own destructors.
Node& node();
Context& context(int device);

inline thread_local int current = 0;
inline thread_local cudaError_t last_error = cudaSuccess;

// Runs an entry point's body, and turns its Fault into a message and an error code.
cudaError_t query(const std::function<void()>& body, const char* name = __builtin_FUNCTION());
// The same for one that needs the current device to work.
cudaError_t call(const std::function<void()>& body, const char* name = __builtin_FUNCTION());

CUstream_st& resolve(cudaStream_t stream);
void enqueue(CUstream_st& stream, std::function<void()> work);
void finish(CUstream_st& stream);
void finish_device(int device);

}  // namespace ptxsim
