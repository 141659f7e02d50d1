#pragma once

#include "kernels/model/activation.hpp"
#include "kernels/model/batch.hpp"
#include "kernels/model/matrix.hpp"
#include "kernels/team.hpp"

namespace weightscape::inline WS_TARGET {

// Networks of any size, held in a batch's memory and shared by a team. Matrices are stored column by column.
// Every member function that writes is called by the whole team, and leaves it in step.
template <class LaneType, class Team>
struct LargeNetwork {
  using Lane = LaneType;
  using Vector = Lane*;
  static constexpr bool takes_hints = false;

  const Model& model;
  Team team;
  int n;
  Lane *weights, *linear, *bias, *gain, *amplitude, *input_scale;
  Lane* depth;  // of the latest slopes: see Response
  mutable bool may_be_deep = true;
  Lane *outputs, *next, *spare;

  WS_INLINE LargeNetwork(const Model& model, Arena& arena, Team team)
      : model(model),
        team(team),
        n(model.size),
        weights(arena.take<Lane>(n * n)),
        linear(arena.take<Lane>(model.linear ? n * n : 0)),
        bias(vector(arena)),
        gain(vector(arena)),
        amplitude(vector(arena)),
        input_scale(arena.take<Lane>(1)),
        depth(vector(arena)),
        outputs(vector(arena)),
        next(vector(arena)),
        spare(vector(arena)) {}

  [[nodiscard]] WS_INLINE int size() const { return n; }
  // Every thread of the team visits every neuron.
  template <class Body>
  WS_INLINE void each_neuron(const Body& body) const {
    for (int i = 0; i < n; ++i) body(i);
  }
  // Each neuron is visited by one of them, the same one every time.
  WS_INLINE void each_own_neuron(const auto& body) const {
    for (int i = team.rank(); i < n; i += team.size()) body(i);
  }
  [[nodiscard]] WS_INLINE Vector vector(Arena& arena) const { return arena.take<Lane>(n); }
  [[nodiscard]] WS_INLINE const Lane& weight(int i, int j) const { return weights[j * n + i]; }
  [[nodiscard]] WS_INLINE Lane linear_entry(int i, int j) const {
    return model.linear ? linear[j * n + i] : Lane(0.0);
  }

  // A vector from an earlier launch is still in the batch's memory, though that may have moved.
  WS_INLINE static Vector restored(Vector fresh, Vector /*saved*/) { return fresh; }

  WS_INLINE void assign(Vector to, const Lane* from) const {
    team.sync();
    for (int i = team.rank(); i < n; i += team.size()) to[i] = from[i];
    team.sync();
  }

  WS_INLINE void put(Vector x, int i, const Lane& value) const {
    team.sync();
    if (team.rank() == 0) x[i] = value;
    team.sync();
  }

  template <class Source>
  WS_OUTLINE void load(const Source& batch, bool first_launch) const {
    if (!first_launch) return;
    const Slots slots{n};
    team.sync();
    for (int i = team.rank(); i < n; i += team.size()) {
      for (int j = 0; j < n; ++j) {
        weights[j * n + i] = batch.weight(i, j);
        if (model.linear) linear[j * n + i] = batch.number(slots.linear(i, j));
      }
      bias[i] = batch.number(slots.bias(i));
      gain[i] = batch.number(slots.gain(i));
      amplitude[i] = batch.number(slots.amplitude(i));
      depth[i] = Lane(0.0);
    }
    if (team.rank() == 0) *input_scale = batch.number(slots.input_scale());
    team.sync();
  }

  // One step of x, and the slopes there unless slope is null. input is V u(t), or null.
  template <int Hint = no_hint>
  WS_INLINE void step(Vector x, Vector slope, const double* input) const {
    with_length<Lane>(n, [&](auto length) { step_with<decltype(length)::value>(x, slope, input); });
  }

  WS_INLINE void step(Vector x, const double* input = nullptr) const { step_with<0>(x, nullptr, input); }

  // The step of x' = tanh(W x + b) in N neurons, while other work that needs the old slopes hides its
  // latency. The work is handed a function of (first, count), with which it finishes the neurons a few at a
  // time.
  template <int N, class Work>
  WS_INLINE void step_plain(Vector x, Vector slope, const Work& work) const {
    add_product<N>(bias, weights, x, next);
    const Lane largest =
        join_pairs<N>([&](int i) { return magnitude(next[i]); }, [](Lane a, Lane b) { return max(a, b); });
    work([&](auto first, auto count) {
      const auto f =
          activate<false>(Activation::tanh, pack<decltype(count)::value>(next + decltype(first)::value));
      unpack(f.value, x + decltype(first)::value);
      unpack(f.slope, spare + decltype(first)::value);
    });
    if (any(Lane(shallow) < largest)) {
      respond<0>(next, x, slope);
      return;
    }
    WS_UNROLL
    for (int i = 0; i < N; ++i) slope[i] = in_register(spare[i]);
    for (int i = 0; may_be_deep && i < N; ++i) depth[i] = Lane(0.0);
    may_be_deep = false;
  }

 private:
  // A thread keeps the same rows throughout a step. N is their number, or 0.
  template <int N>
  WS_OUTLINE void step_with(Vector x, Vector slope, const double* input) const {
    const int size = N > 0 ? N : n;
    const Lane* offset = bias;
    team.sync();
    if (input != nullptr) {
      for (int i = team.rank(); i < size; i += team.size())
        next[i] = mul_add(*input_scale, Lane(input[i]), bias[i]);
      offset = next;
    }
    // A team may write to x only once all have read it.
    Lane* result = model.linear ? next : x;
    if (model.activity) {
      respond<N>(x, outputs, slope);
      team.sync();
      add_product<N>(offset, weights, outputs, result);
    } else {
      add_product<N>(offset, weights, x, next);
      team.sync();
      respond<N>(next, result, slope);
    }
    if (model.linear) {
      add_product<N>(next, linear, x, next);
      assign(x, next);
    }
    team.sync();
  }

  template <int Rows>
  WS_INLINE static void add_product_rows(const Lane* offset, const Lane* matrix, const Lane* x, Lane* result,
                                         int first, int size) {
    Pack<Lane, Rows> sum;
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) sum[r] = offset[first + r];
    WS_UNROLL_TWICE
    for (int j = 0; j < size; ++j) {
      WS_UNROLL
      for (int r = 0; r < Rows; ++r) sum[r] = mul_add(matrix[j * size + first + r], x[j], sum[r]);
    }
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) result[first + r] = sum[r];
  }

  template <int N>
  WS_INLINE void add_product(const Lane* offset, const Lane* matrix, const Lane* x, Lane* result) const {
    if constexpr (N > 0) {
      add_product_rows<N>(offset, matrix, x, result, 0, N);
    } else {
      int i = team.rank();
      if constexpr (!on_gpu) {
        for (; i + 8 <= n; i += 8) add_product_rows<8>(offset, matrix, x, result, i, n);
        for_each_index<8, 2>([&](auto rows) {
          if (n - i != decltype(rows)::value) return;
          add_product_rows<decltype(rows)::value>(offset, matrix, x, result, i, n);
          i = n;
        });
      }
      for (; i < n; i += team.size()) add_product_rows<1>(offset, matrix, x, result, i, n);
    }
  }

  // Some neurons of one kind go through it together, to hide its latency.
  template <int Together, bool Deep>
  WS_OUTLINE static void respond_together(Activation kind, const Lane* u, Lane* value, Lane* slope,
                                          Lane* depth) {
    const auto f = activate<Deep>(kind, pack<Together>(u));
    unpack(f.value, value);
    unpack(f.slope, slope);
    if constexpr (Deep) unpack(f.depth, depth);
  }

  // No activation is deep in saturation within this, where the quicker form gives the same bits.
  static constexpr double shallow = is_single<Lane> ? 13.5 : 100;
  static constexpr double shallow_gauss = is_single<Lane> ? 5 : 14;

  template <int N>
  WS_INLINE void respond(const Lane* u, Lane* value, Lane* slope) const {
    const int size = N > 0 ? N : n;
    const bool keeps_slope = slope != nullptr;
    if (!keeps_slope) slope = spare;
    if (model.scaled) {
      for (int i = team.rank(); i < size; i += team.size()) value[i] = u[i] * gain[i];
      u = value;
    }
    int first = team.rank();
    bool deep = true;
    if (!on_gpu && !model.mixed) {
      const Activation kind = model.activations[0];
      Lane largest(0.0);
      WS_UNROLL
      for (int i = 0; i < size; ++i) largest = max(largest, magnitude(u[i]));
      if (model.piecewise || !any(Lane(kind == Activation::gauss ? shallow_gauss : shallow) < largest)) {
        constexpr int group = N == 5 || N == 10 ? 5 : N == 6 || N == 9 ? 3 : 4;
        WS_UNROLL
        for (; first + group <= size; first += group)
          respond_together<group, false>(kind, u + first, value + first, slope + first, nullptr);
        for_each_index<4, 2>([&](auto rest) {
          if (size - first != decltype(rest)::value) return;
          respond_together<decltype(rest)::value, false>(kind, u + first, value + first, slope + first,
                                                         nullptr);
          first = size;
        });
        for (int i = 0; keeps_slope && may_be_deep && i < first; ++i) depth[i] = Lane(0.0);
        deep = false;
      }
    }
    if (keeps_slope) may_be_deep = deep;
    for (int i = first; i < size; i += team.size())
      respond_together<1, true>(model.activations[i], u + i, value + i, slope + i,
                                keeps_slope ? depth + i : slope + i);
    for (int i = team.rank(); model.scaled && i < size; i += team.size()) {
      value[i] = value[i] * amplitude[i];
      slope[i] = slope[i] * amplitude[i] * gain[i];
    }
  }
};

}  // namespace weightscape::inline WS_TARGET
