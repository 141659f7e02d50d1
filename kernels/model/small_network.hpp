#pragma once

#include "kernels/model/activation.hpp"
#include "kernels/model/batch.hpp"
#include "kernels/team.hpp"

namespace weightscape::inline WS_TARGET {

template <class Lane, int N>
using Square = Pack<Pack<Lane, N>, N>;

// sum + matrix * x, from row First on.
template <int First = 0, class Lane, int N>
WS_INLINE Pack<Lane, N> add_product(Pack<Lane, N> sum, const Square<Lane, N>& matrix,
                                    const Pack<Lane, N>& x) {
  WS_UNROLL
  for (int j = 0; j < N; ++j) {
    WS_UNROLL
    for (int i = First; i < N; ++i) sum[i] = mul_add(matrix[i][j], x[j], sum[i]);
  }
  return sum;
}

// The entries from First on.
template <int First, class Lane, int N>
WS_INLINE Pack<Lane, N - First> tail(const Pack<Lane, N>& all) {
  Pack<Lane, N - First> result;
  WS_UNROLL
  for (int i = First; i < N; ++i) result[i - First] = all[i];
  return result;
}

// One copy of this serves all kernels, which keeps the build short.
template <class Lane>
WS_OUTLINE Response<Lane> activate_one(Activation kind, Lane u) {
  return activate<false>(kind, u);
}

// Networks of N <= stretched_size neurons, held by value. LargeNetwork has the same interface.
template <class LaneType, int N, bool Linear>
struct SmallNetwork {
  using Lane = LaneType;
  using Vector = Pack<Lane, N>;
  static constexpr int neurons = N;
  static constexpr bool has_linear = Linear;
  static constexpr bool takes_hints = !Linear && N > 1;
  static constexpr bool crowded = N == 4 && !is_single<Lane>;  // too much for a GPU thread's registers

  Square<Lane, N> weights;
  struct Extras {
    Square<Lane, Linear ? N : 1> linear;
    Vector bias, gain, amplitude;
    Lane input_scale;
  };
  ThreadStorage<Extras, crowded> extras;
  bool activity, scaled, mixed;
  std::uint32_t activations;

  WS_INLINE SmallNetwork(const Model& model, Arena& /*arena*/, Alone /*team*/)
      : activity(model.activity),
        scaled(model.scaled),
        mixed(model.mixed),
        activations(model.first_activations) {}

  WS_INLINE static constexpr int size() { return N; }
  template <class Body>
  WS_INLINE static void each_neuron(const Body& body) {
    for_each_index<N>([&](auto index) { body(decltype(index)::value); });
  }
  WS_INLINE static void each_own_neuron(const auto& body) { each_neuron(body); }
  WS_INLINE static Vector vector(Arena& /*arena*/) { return Vector(0.0); }
  WS_INLINE static Vector restored(const Vector& /*fresh*/, const Vector& saved) { return saved; }
  WS_INLINE static void assign(Vector& to, const Vector& from) { to = from; }
  WS_INLINE static void put(Vector& x, int i, const Lane& value) { x[i] = value; }
  [[nodiscard]] WS_INLINE const Lane& weight(int i, int j) const { return weights[i][j]; }
  [[nodiscard]] WS_INLINE Lane linear_entry(int i, int j) const {
    if constexpr (Linear) {
      return extras->linear[i][j];
    } else {
      return Lane(0.0);
    }
  }

  // A batch's memory does not keep small networks: each launch builds them again.
  template <class Source>
  WS_OUTLINE void load(const Source& batch, bool /*first_launch*/) {
    constexpr Slots slots{N};
    WS_UNROLL
    for (int i = 0; i < N; ++i) {
      WS_UNROLL
      for (int j = 0; j < N; ++j) {
        weights[i][j] = batch.weight(i, j);
        if constexpr (Linear) extras->linear[i][j] = batch.number(slots.linear(i, j));
      }
      extras->bias[i] = batch.number(slots.bias(i));
      extras->gain[i] = batch.number(slots.gain(i));
      extras->amplitude[i] = batch.number(slots.amplitude(i));
    }
    extras->input_scale = batch.number(slots.input_scale());
  }

  // One step of x, and the slopes there. input is V u(t), or null. With a hint, neurons before First
  // are left as they are.
  template <int Hint = no_hint, int First = 0>
  WS_INLINE void step(Vector& x, Vector& slope, const double* input) const {
    Vector offset = extras->bias;
    if (input != nullptr) {
      WS_UNROLL
      for (int i = 0; i < N; ++i) offset[i] = mul_add(extras->input_scale, Lane(input[i]), offset[i]);
    }
    if constexpr (Hint != no_hint) {
      const auto f = activate<false>(Activation{Hint}, tail<First>(add_product<First>(offset, weights, x)));
      WS_UNROLL
      for (int i = First; i < N; ++i) {
        x[i] = f.value[i - First];
        slope[i] = f.slope[i - First];
      }
    } else {
      Vector u = x;
      if (!activity) u = add_product(offset, weights, x);
      const Response<Vector> f = respond(u);
      Vector next = f.value;
      if (activity) next = add_product(offset, weights, f.value);
      if constexpr (Linear) next = add_product(next, extras->linear, x);
      x = next;
      slope = f.slope;
    }
  }

  WS_OUTLINE void step(Vector& x, const double* input = nullptr) const {
    Vector unused;
    step(x, unused, input);
  }

 private:
  [[nodiscard]] WS_INLINE Activation activation(int i) const {
    return Activation((activations >> (4 * i)) & 15U);
  }

  // The neurons go through the first one's activation together, to hide its latency.
  [[nodiscard]] WS_INLINE Response<Vector> respond(Vector u) const {
    if (scaled) u = u * extras->gain;
    Response<Vector> f = activate<false>(activation(0), u);
    if (mixed) {
      for_each_index<N, 1>([&](auto index) {
        constexpr int i = decltype(index)::value;
        if (activation(i) == activation(0)) return;
        const Response<Lane> own = activate_one(activation(i), u[i]);
        f.value[i] = own.value;
        f.slope[i] = own.slope;
      });
    }
    if (scaled) {
      f.value = f.value * extras->amplitude;
      f.slope = f.slope * extras->amplitude * extras->gain;
    }
    return f;
  }
};

}  // namespace weightscape::inline WS_TARGET
