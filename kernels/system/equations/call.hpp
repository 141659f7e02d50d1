#pragma once

// The gap in a kernel where a compiled step goes.
//
// On a GPU it is a comment in the PTX: "// weightscape J | state | jacobian | numbers | input". J is the
// number of a Gap. Each array is the registers that hold its first entries, and then, after an @, the address
// of all of them.

#include "kernels/lanes/square.hpp"
#include "kernels/system/equations/form.hpp"

namespace weightscape::inline WS_TARGET {

// So many of a small system's numbers stay in a GPU's registers.
inline constexpr int held_numbers = 6;

enum class Gap : std::uint8_t { advance = 0, step = 1, filter = 2 };

template <Gap Which, class Lane>
WS_INLINE void call_step(const MachineCode& code, Lane* x, Lane* jacobian, const Lane* numbers,
                         const double* input) {
#ifdef __CUDA_ARCH__
  asm volatile("// weightscape %0 | @%1 | @%2 | @%3 | @%4"
               :
               : "n"(static_cast<int>(Which)), "l"(x), "l"(jacobian), "l"(numbers), "l"(input)
               : "memory");
#else
  // A filter has no Jacobian, and its step takes that one's place.
  (Which == Gap::advance ? code.advance : code.step)(x, jacobian, numbers, input);
#endif
}

#ifdef __CUDA_ARCH__
// One statement for every size. The driver drops the registers that a step does not use.
#define WS_FOUR(constraint, array, k) \
  constraint(array[k]), constraint(array[k + 1]), constraint(array[k + 2]), constraint(array[k + 3])
#define WS_MARKER(type)                                                                              \
  asm volatile(                                                                                      \
      "// weightscape %28 | %0 %1 %2 %3 | %4 %5 %6 %7 %8 %9 %10 %11 %12 %13 %14 %15 %16 %17 %18 %19" \
      " | %20 %21 %22 %23 %24 %25 @%26 | @%27"                                                       \
      : WS_FOUR("+" type, state, 0), WS_FOUR("=" type, entries, 0), WS_FOUR("=" type, entries, 4),   \
        WS_FOUR("=" type, entries, 8), WS_FOUR("=" type, entries, 12)                                \
      : WS_FOUR(type, held, 0), type(held[4]), type(held[5]), "l"(numbers), "l"(input),              \
        "n"(Jacobian ? 1 : 0)                                                                        \
      : "memory")

template <bool Jacobian, class Lane, int N>
__device__ __forceinline__ void mark_step(Pack<Lane, N>& x, Square<Lane, N>& jacobian,
                                          const Pack<Lane, held_numbers>& held, const Lane* numbers,
                                          const double* input) {
  Lane state[4];
  Lane entries[16];
  WS_UNROLL
  for (int i = 0; i < 4; ++i) state[i] = x[i < N ? i : 0];
  if constexpr (is_single<Lane>) {
    WS_MARKER("f");
  } else {
    WS_MARKER("d");
  }
  WS_UNROLL
  for (int e = 0; e < N * N; ++e) {
    if (e < N) x[e] = state[e];
    if (Jacobian) jacobian[e / N][e % N] = entries[e];
  }
}
#undef WS_MARKER
#undef WS_FOUR
#endif

}  // namespace weightscape::inline WS_TARGET
