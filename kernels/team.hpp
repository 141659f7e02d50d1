#pragma once

#include <cstddef>

#include "kernels/portability.hpp"

namespace weightscape::inline WS_TARGET {

// A team is the threads that share one large system. They split its loops, and every sum is taken by one
// of them, so results do not depend on a team's size. This is the team of one.
struct Alone {
  WS_INLINE static constexpr int rank() { return 0; }
  WS_INLINE static constexpr int size() { return 1; }
  WS_INLINE static void sync() {}
};

inline constexpr int block_threads = 128;

// A thread's own T. If InShared, a GPU keeps it in shared memory and so spares its registers. A kernel may
// have only one of each such T.
template <class T, bool InShared>
class ThreadStorage {
 public:
  WS_INLINE T* operator->() { return &value_; }
  WS_INLINE const T* operator->() const { return &value_; }

 private:
  T value_;
};

#ifdef __CUDA_ARCH__
template <class T>
class ThreadStorage<T, true> {
 public:
  __device__ __forceinline__ T* operator->() const {
    struct Padded {  // so that neighbouring threads use different banks
      T value;
      alignas(T) std::byte gap;
    };
    __shared__ Padded all[block_threads];
    asm volatile("" ::: "memory");  // or the compiler would keep copies in registers after all
    return &all[threadIdx.x].value;
  }
};
#endif

// Carves a batch's memory into arrays. Over no memory, it measures how much they need.
class Arena {
 public:
  WS_INLINE explicit Arena(std::byte* memory, Arena* chip = nullptr) : memory_(memory), chip_(chip) {}

  // For arrays that every step uses. A GPU may have room in its shared memory for only those.
  WS_INLINE Arena& on_chip() { return chip_ == nullptr ? *this : *chip_; }

  template <class T>
  WS_INLINE T* take(std::size_t count, std::size_t alignment = alignof(T)) {
    const std::size_t offset = (used_ + alignment - 1) / alignment * alignment;
    used_ = offset + count * sizeof(T);
    return memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + offset);
  }

  // Rounded up, by default so that the next batch starts on a cache line.
  [[nodiscard]] WS_INLINE std::size_t used(std::size_t unit = 64) const {
    return (used_ + unit - 1) / unit * unit;
  }

 private:
  std::byte* memory_;
  Arena* chip_;
  std::size_t used_ = 0;
};

}  // namespace weightscape::inline WS_TARGET
