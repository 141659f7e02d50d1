#pragma once

// Kernel code is compiled once for each instruction set. Each build gets its own inline namespace, or the
// linker could hand an old node a function that was compiled for a new one.
#ifndef WS_TARGET
#define WS_TARGET generic
#endif

#ifdef __CUDACC__
#define WS_INLINE __host__ __device__ __forceinline__
#define WS_OUTLINE __host__ __device__ __forceinline__
#define WS_CALL __host__ __device__ __noinline__ inline
#else
#define WS_INLINE inline
// Cold or long code, which a CPU is better off calling. On a GPU a call would need a stack.
#define WS_OUTLINE __attribute__((noinline, flatten)) inline
// Cold code that takes and returns a few scalars, and is used in many places. A GPU calls it too.
#define WS_CALL inline
#endif

#if defined(__CUDA_ARCH__)
#define WS_UNROLL _Pragma("unroll")
#define WS_UNROLL_TWICE _Pragma("unroll 2")
#define WS_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define WS_UNROLL
#define WS_UNROLL_TWICE
#define WS_ROLLED
#else
#define WS_UNROLL _Pragma("GCC unroll 12")
#define WS_UNROLL_TWICE _Pragma("GCC unroll 2")
#define WS_ROLLED
#endif

namespace weightscape::inline WS_TARGET {

#ifdef __CUDACC__
inline constexpr bool on_gpu = true;
#else
inline constexpr bool on_gpu = false;
#endif

#if defined(__AVX2__) || defined(__aarch64__)
inline constexpr bool has_wide_registers = true;
#else
inline constexpr bool has_wide_registers = false;  // and long unrolled code would not repay its build
#endif

// Between a loop's iterations. Or GCC copies much of what lies in memory on to the stack, to keep it at hand.
WS_INLINE void forget_memory() {
#ifndef __CUDACC__
  asm volatile("" ::: "memory");
#endif
}

template <int Value>
struct Index {
  static constexpr int value = Value;
};

template <class T>
struct Tag {
  using Type = T;
};

// Calls body(Index<i>) for i in [First, End), for loops whose counter must be a constant expression.
template <int End, int First = 0, class Body>
WS_INLINE void for_each_index(const Body& body) {
  if constexpr (First < End) {
    body(Index<First>{});
    for_each_index<End, First + 1>(body);
  }
}

// Joins item(i) for i in [First, End) in pairs, which keeps the chain of operations short.
template <int End, int First = 0, class Item, class Join>
WS_INLINE auto join_pairs(const Item& item, const Join& join) {
  if constexpr (End - First == 1) {
    return item(First);
  } else {
    constexpr int middle = (First + End) / 2;
    return join(join_pairs<middle, First>(item, join), join_pairs<End, middle>(item, join));
  }
}

template <class T>
WS_INLINE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

}  // namespace weightscape::inline WS_TARGET
