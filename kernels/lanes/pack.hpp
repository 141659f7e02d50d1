#pragma once

#include "kernels/lanes/scalar.hpp"

namespace weightscape::inline WS_TARGET {

// N values treated as one. Each operation is issued for all of them in turn, which hides its latency.
// It holds several registers of networks, or all the neurons of a small network.
template <class T, int N>
struct Pack {
  T part[N];

  Pack() = default;
  // Part by part, or GCC copies through memory in halves, and stalls on reading them back whole.
  WS_INLINE Pack(const Pack& other) { *this = other; }
  WS_INLINE Pack& operator=(const Pack& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    WS_UNROLL
    for (int i = 0; i < N; ++i) part[i] = other.part[i];
    return *this;
  }
  WS_INLINE explicit Pack(double value) {
    WS_UNROLL
    for (int i = 0; i < N; ++i) part[i] = T(value);
  }
  WS_INLINE T& operator[](int i) { return part[i]; }
  WS_INLINE const T& operator[](int i) const { return part[i]; }
};

template <class T, int N>
struct LaneTraits<Pack<T, N>> {
  using Real = RealOf<T>;
  using Mask = Pack<MaskOf<T>, N>;
  static constexpr int count = N * lane_count<T>;
};

#define WS_EACH_PART(Element, signature, expression)    \
  template <class T, int N>                             \
  WS_INLINE auto signature {                            \
    Pack<Element, N> result;                            \
    WS_UNROLL                                           \
    for (int i = 0; i < N; ++i) result[i] = expression; \
    return result;                                      \
  }
#define WS_PACK const Pack<T, N>&

WS_EACH_PART(T, operator+(WS_PACK a, WS_PACK b), a[i] + b[i])
WS_EACH_PART(T, operator-(WS_PACK a, WS_PACK b), a[i] - b[i])
WS_EACH_PART(T, operator*(WS_PACK a, WS_PACK b), a[i] * b[i])
WS_EACH_PART(T, operator/(WS_PACK a, WS_PACK b), a[i] / b[i])
WS_EACH_PART(T, operator-(WS_PACK a), -a[i])
WS_EACH_PART(MaskOf<T>, operator<(WS_PACK a, WS_PACK b), a[i] < b[i])
WS_EACH_PART(MaskOf<T>, operator<=(WS_PACK a, WS_PACK b), a[i] <= b[i])
WS_EACH_PART(MaskOf<T>, operator==(WS_PACK a, WS_PACK b), a[i] == b[i])
WS_EACH_PART(T, operator&(WS_PACK a, WS_PACK b), a[i] & b[i])
WS_EACH_PART(T, operator|(WS_PACK a, WS_PACK b), a[i] | b[i])
WS_EACH_PART(T, operator!(WS_PACK a), !a[i])
WS_EACH_PART(T, mul_add(WS_PACK a, WS_PACK b, WS_PACK c), mul_add(a[i], b[i], c[i]))
WS_EACH_PART(T, magnitude(WS_PACK a), magnitude(a[i]))
WS_EACH_PART(T, square_root(WS_PACK a), square_root(a[i]))
WS_EACH_PART(T, min(WS_PACK a, WS_PACK b), min(a[i], b[i]))
WS_EACH_PART(T, max(WS_PACK a, WS_PACK b), max(a[i], b[i]))
WS_EACH_PART(T, times_sign(WS_PACK a, WS_PACK b), times_sign(a[i], b[i]))
WS_EACH_PART(T, shift_to_exponent(WS_PACK a), shift_to_exponent(a[i]))
WS_EACH_PART(T, shift_from_exponent(WS_PACK a, WS_PACK b), shift_from_exponent(a[i], b[i]))
WS_EACH_PART(T, select(const Pack<MaskOf<T>, N>& c, WS_PACK a, WS_PACK b), select(c[i], a[i], b[i]))

#undef WS_PACK
#undef WS_EACH_PART

template <class Mask, int N>
WS_INLINE bool any(const Pack<Mask, N>& condition) {
  Mask merged = condition[0];
  WS_UNROLL
  for (int i = 1; i < N; ++i) merged = merged | condition[i];
  return any(merged);
}

template <class T, int N>
WS_INLINE auto lane_of(const Pack<T, N>& a, int lane) {
  return lane_of(a[lane / lane_count<T>], lane % lane_count<T>);
}

template <class T, int N>
WS_INLINE void set_lane(Pack<T, N>& a, int lane, RealOf<T> value) {
  set_lane(a[lane / lane_count<T>], lane % lane_count<T>, value);
}

template <int N, class T>
WS_INLINE Pack<T, N> pack(const T* values) {
  Pack<T, N> all;
  for_each_index<N>([&](auto i) { all[decltype(i)::value] = values[decltype(i)::value]; });
  return all;
}

template <class T, int N>
WS_INLINE void unpack(const Pack<T, N>& all, T* values) {
  for_each_index<N>([&](auto i) { values[decltype(i)::value] = all[decltype(i)::value]; });
}

// Visits each Lane in packs of them, however deep.
template <class Lane, class T>
WS_INLINE void each_part(T& all, const auto& visit) {
  if constexpr (std::same_as<T, Lane>) {
    visit(all);
  } else {
    for (auto& part : all.part) each_part<Lane>(part, visit);
  }
}

template <class Lane>
WS_INLINE MaskOf<Lane> every_lane(bool value) {
  return Lane(0.0) < Lane(value ? 1.0 : 0.0);
}

// The lane type whose lane l holds value(l).
template <class Lane, class Value>
WS_INLINE Lane from_lanes(const Value& value) {
  Lane result(0.0);
  for (int lane = 0; lane < lane_count<Lane>; ++lane) {
    set_lane(result, lane, static_cast<RealOf<Lane>>(value(lane)));
  }
  return result;
}

}  // namespace weightscape::inline WS_TARGET
