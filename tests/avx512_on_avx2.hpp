#pragma once

// Put before the CPU's kernels, this builds their AVX-512 code, 64 bytes a register, for a machine with AVX2.
// It leaves out only the compiler's choice of instructions, and the processor.

#include <immintrin.h>

#include <cmath>

namespace avx512_on_avx2 {

template <class Register, class Function>
Register each_lane(const Function& lane) {
  Register result{};
  for (unsigned i = 0; i < sizeof result / sizeof result[0]; ++i) result[i] = lane(i);
  return result;
}

template <class Register>
Register fmadd(Register a, Register b, Register c) {
  return each_lane<Register>([&](unsigned i) { return std::fma(a[i], b[i], c[i]); });
}

// Like the instructions, these two give b if either is NaN.
template <class Register>
Register min(Register a, Register b) {
  return a < b ? a : b;
}

template <class Register>
Register max(Register a, Register b) {
  return a > b ? a : b;
}

inline unsigned test(__m512i a, __m512i b) {
  const auto both = __v16si(a & b);
  unsigned mask = 0;
  for (int i = 0; i < 16; ++i) mask |= both[i] != 0 ? 1U << i : 0;
  return mask;
}

}  // namespace avx512_on_avx2

// NOLINTBEGIN(bugprone-reserved-identifier): they are the compiler's names.
#define __AVX512F__ 1
#define asm(...)  // hints that name a register
#define __builtin_cpu_supports(feature) __builtin_cpu_supports("avx2")
#define _mm512_fmadd_pd avx512_on_avx2::fmadd
#define _mm512_fmadd_ps avx512_on_avx2::fmadd
#define _mm512_min_pd avx512_on_avx2::min
#define _mm512_min_ps avx512_on_avx2::min
#define _mm512_max_pd avx512_on_avx2::max
#define _mm512_max_ps avx512_on_avx2::max
#define _mm512_or_pd(a, b) Register(__m512i(a) | __m512i(b))
#define _mm512_or_ps _mm512_or_pd
#define _mm512_and_pd(a, b) Register(__m512i(a) & __m512i(b))
#define _mm512_and_ps _mm512_and_pd
#define _mm512_xor_pd(a, b) Register(__m512i(a) ^ __m512i(b))
#define _mm512_xor_ps _mm512_xor_pd
#define _mm512_test_epi32_mask avx512_on_avx2::test
// NOLINTEND(bugprone-reserved-identifier)
