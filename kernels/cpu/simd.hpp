#pragma once

// One SIMD register as a lane type, on the compiler's vector extensions. See lanes/scalar.hpp for what each
// primitive means.

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <type_traits>
#include <utility>

#include "kernels/lanes/matrix.hpp"

#if defined(__AVX512F__)
#define WS_REGISTER_BYTES 64
#define WS_X86(name) _mm512_##name
#elif defined(__AVX2__)
#define WS_REGISTER_BYTES 32
#define WS_X86(name) _mm256_##name
#else
#define WS_REGISTER_BYTES 16
#endif

namespace weightscape::inline WS_TARGET {

template <class Real>
struct SimdMask {
  using Signed = std::make_signed_t<typename Format<Real>::Bits>;
  using Register __attribute__((vector_size(WS_REGISTER_BYTES))) = Signed;
  Register all;

  friend WS_INLINE SimdMask operator&(SimdMask a, SimdMask b) { return {a.all & b.all}; }
  friend WS_INLINE SimdMask operator|(SimdMask a, SimdMask b) { return {a.all | b.all}; }
  friend WS_INLINE SimdMask operator!(SimdMask a) { return {~a.all}; }
  friend WS_INLINE bool lane_of(const SimdMask& a, int lane) { return a.all[lane] != 0; }
  friend WS_INLINE bool any(SimdMask a) {
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask(__m512i(a.all), __m512i(a.all)) != 0;
#elif defined(__AVX2__)
    return _mm256_movemask_epi8(__m256i(a.all)) != 0;
#else
    using Halves __attribute__((vector_size(16))) = std::uint64_t;
    const auto halves = __builtin_bit_cast(Halves, a.all);
    return (halves[0] | halves[1]) != 0;
#endif
  }
};

template <class Real>
struct Simd {
  using Register __attribute__((vector_size(WS_REGISTER_BYTES))) = Real;
  using Bits __attribute__((vector_size(WS_REGISTER_BYTES))) = typename Format<Real>::Bits;
  using Mask = SimdMask<Real>;
  static constexpr int width = WS_REGISTER_BYTES / sizeof(Real);
  Register all;

  Simd() = default;
  WS_INLINE explicit Simd(double value) : all(static_cast<Real>(value) - Register{}) {}
  WS_INLINE static Simd of(Register values) { return __builtin_bit_cast(Simd, values); }
  WS_INLINE static Simd of_bits(Bits values) { return of(__builtin_bit_cast(Register, values)); }
  WS_INLINE static Simd load(const Real* values) {
    Register loaded;
    __builtin_memcpy(&loaded, values, sizeof loaded);
    return of(loaded);
  }
  WS_INLINE void store(Real* values) const { __builtin_memcpy(values, &all, sizeof all); }
  [[nodiscard]] WS_INLINE Bits bits() const { return __builtin_bit_cast(Bits, all); }

  friend WS_INLINE Simd operator+(Simd a, Simd b) { return of(a.all + b.all); }
  friend WS_INLINE Simd operator-(Simd a, Simd b) { return of(a.all - b.all); }
  friend WS_INLINE Simd operator*(Simd a, Simd b) { return of(a.all * b.all); }
  friend WS_INLINE Simd operator/(Simd a, Simd b) { return of(a.all / b.all); }
  friend WS_INLINE Simd operator-(Simd a) { return of(-a.all); }
#if WS_REGISTER_BYTES == 32
  // Where GCC knows that masks come from comparisons, it turns their logic into slower blends.
  template <int Relation>
  WS_INLINE static Mask compare(Simd a, Simd b) {
    if constexpr (is_single<Real>) {
      return __builtin_bit_cast(Mask, _mm256_cmp_ps(a.all, b.all, Relation));
    } else {
      return __builtin_bit_cast(Mask, _mm256_cmp_pd(a.all, b.all, Relation));
    }
  }
  friend WS_INLINE Mask operator<(Simd a, Simd b) { return compare<_CMP_LT_OS>(a, b); }
  friend WS_INLINE Mask operator<=(Simd a, Simd b) { return compare<_CMP_LE_OS>(a, b); }
  friend WS_INLINE Mask operator==(Simd a, Simd b) { return compare<_CMP_EQ_OQ>(a, b); }
#else
  friend WS_INLINE Mask operator<(Simd a, Simd b) { return {a.all < b.all}; }
  friend WS_INLINE Mask operator<=(Simd a, Simd b) { return {a.all <= b.all}; }
  friend WS_INLINE Mask operator==(Simd a, Simd b) { return {a.all == b.all}; }
#endif
  friend WS_INLINE Simd magnitude(Simd a) { return both(a, of_bits(~Simd(-0.0).bits())); }
  friend WS_INLINE Simd times_sign(Simd a, Simd b) { return differing(a, both(b, Simd(-0.0))); }
  friend WS_INLINE Simd only_where(Mask condition, Simd a) { return both(a, of_bits(Bits(condition.all))); }
  friend WS_INLINE Simd shift_to_exponent(Simd a) { return of_bits(a.bits() << Format<Real>::mantissa); }
  friend WS_INLINE Simd shift_from_exponent(Simd a, Simd carrier) {
    return of_bits((a.bits() >> Format<Real>::mantissa) | carrier.bits());
  }
  friend WS_INLINE Simd in_register(Simd a) {
#ifdef WS_X86
    asm("" : "+v"(a.all));
#endif
    return a;
  }
  friend WS_INLINE Real lane_of(const Simd& a, int lane) { return a.all[lane]; }
  friend WS_INLINE void set_lane(Simd& a, int lane, Real value) { a.all[lane] = value; }
  friend WS_INLINE void to_integers(Simd a, int* each_lane) {
    using Integers __attribute__((vector_size(width * sizeof(int)))) = int;
    const Integers integers = __builtin_convertvector(a.all, Integers);
    __builtin_memcpy(each_lane, &integers, sizeof integers);
  }
  // By whole loads and fixed blends, which are quicker than a gather instruction or than inserts.
  friend WS_INLINE Simd gather(const Simd* values, const int* offsets) {
    asm("" : "+r"(values));  // or GCC keeps an address for each lane of each column
    return gather_lanes<0, width>(values, offsets, std::make_integer_sequence<int, width>{});
  }
  template <int First, int End, int... Lanes>
  WS_INLINE static Simd gather_lanes(const Simd* values, const int* offsets,
                                     std::integer_sequence<int, Lanes...> lanes) {
    if constexpr (End - First == 1) {
      return *reinterpret_cast<const Simd*>(reinterpret_cast<const char*>(values) +
                                            static_cast<unsigned>(offsets[First]));
    } else {
      constexpr int middle = (First + End) / 2;
      return of(__builtin_shufflevector(gather_lanes<First, middle>(values, offsets, lanes).all,
                                        gather_lanes<middle, End>(values, offsets, lanes).all,
                                        (Lanes < middle ? Lanes : Lanes + width)...));
    }
  }
  friend WS_INLINE Simd square_root(Simd a) {
    for (int lane = 0; lane < width; ++lane) a.all[lane] = square_root(a.all[lane]);
    return a;
  }

#ifdef WS_X86
#define WS_BY_PRECISION(name, ...)             \
  if constexpr (is_single<Real>) {             \
    return of(WS_X86(name##_ps)(__VA_ARGS__)); \
  } else {                                     \
    return of(WS_X86(name##_pd)(__VA_ARGS__)); \
  }
  friend WS_INLINE Simd mul_add(Simd a, Simd b, Simd c) { WS_BY_PRECISION(fmadd, a.all, b.all, c.all) }
  friend WS_INLINE Simd min(Simd a, Simd b) { WS_BY_PRECISION(min, a.all, b.all) }
  friend WS_INLINE Simd max(Simd a, Simd b) { WS_BY_PRECISION(max, a.all, b.all) }
  // Logic on bits. As integers they would take a cycle longer on the way to the arithmetic, and on the way
  // back.
  friend WS_INLINE Simd either(Simd a, Simd b){WS_BY_PRECISION(or, a.all, b.all)} WS_INLINE static Simd
      both(Simd a, Simd b){WS_BY_PRECISION(and, a.all, b.all)} WS_INLINE static Simd
      differing(Simd a, Simd b) {
    WS_BY_PRECISION(xor, a.all, b.all)
  }
#undef WS_BY_PRECISION
#else
  friend WS_INLINE Simd either(Simd a, Simd b) { return of_bits(a.bits() | b.bits()); }
  WS_INLINE static Simd both(Simd a, Simd b) { return of_bits(a.bits() & b.bits()); }
  WS_INLINE static Simd differing(Simd a, Simd b) { return of_bits(a.bits() ^ b.bits()); }
  friend WS_INLINE Simd min(Simd a, Simd b) { return of(a.all < b.all ? a.all : b.all); }
  friend WS_INLINE Simd max(Simd a, Simd b) { return of(a.all > b.all ? a.all : b.all); }
  friend WS_INLINE Simd mul_add(Simd a, Simd b, Simd c) {
#ifdef __FP_FAST_FMA
    for (int lane = 0; lane < width; ++lane) c.all[lane] = mul_add(a.all[lane], b.all[lane], c.all[lane]);
    return c;
#else
    if constexpr (is_single<Real>) {
      // A rounded product would cancel to an exact zero every million or so steps, which reads as -inf.
      using Wide __attribute__((vector_size(32))) = double;
      const Wide sum = __builtin_convertvector(a.all, Wide) * __builtin_convertvector(b.all, Wide) +
                       __builtin_convertvector(c.all, Wide);
      return of(__builtin_convertvector(sum, Register));
    } else {
      return a * b + c;
    }
#endif
  }
#endif
};

template <class Real>
WS_INLINE Simd<Real> select(SimdMask<Real> condition, Simd<Real> a, Simd<Real> b) {
  return Simd<Real>::of(condition.all < 0 ? a.all : b.all);
}

template <class Element>
struct LaneTraits<Simd<Element>> {
  using Real = Element;
  using Mask = SimdMask<Element>;
  static constexpr int count = Simd<Element>::width;
};

template <std::floating_point Real>
struct RowRegister<Real> {
  using Type = Simd<Real>;
};

template <class Element>
struct LaneTraits<SimdMask<Element>> : LaneTraits<Simd<Element>> {};

}  // namespace weightscape::inline WS_TARGET
