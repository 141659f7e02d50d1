#pragma once

#include <cuda_runtime.h>

#include <string>

#include "kernels/cuda/cuda_device.hpp"

namespace weightscape {

// A stream on one card. Failures throw, and name the card.
class Queue {
 public:
  explicit Queue(int number);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  [[nodiscard]] const Gpu& card() const { return card_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  // The most that a block may ask for.
  [[nodiscard]] std::size_t shared_bytes() const { return shared_bytes_; }
  // How many blocks with that much shared memory a processor has room for.
  [[nodiscard]] std::size_t blocks_with(std::size_t bytes) const {
    return bytes > shared_bytes_ ? 0 : processor_bytes_ / (bytes + reserved_bytes_);
  }
  [[nodiscard]] std::size_t free_bytes() const;

  // The current device belongs to the calling thread, and queues move between threads.
  void select() const;
  void wait() const;
  void copy(void* to, const void* from, std::size_t bytes) const;
  void check(cudaError_t result, const std::string& action) const;

 private:
  int number_;
  Gpu card_{};
  std::size_t shared_bytes_ = 0;
  cudaStream_t stream_ = nullptr;
  std::size_t processor_bytes_ = 0, reserved_bytes_ = 0;  // of shared memory: in all, and for each block
};

// CUDA keeps a thread's last error, and would report it for the next launch, even on another card.
inline void forget_error(cudaError_t result) {
  if (result != cudaSuccess) static_cast<void>(cudaGetLastError());
}

}  // namespace weightscape
