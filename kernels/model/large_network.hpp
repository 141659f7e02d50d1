#pragma once

#include "kernels/model/activation.hpp"
#include "kernels/model/batch.hpp"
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
  Lane *outputs, *next;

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
        next(vector(arena)) {}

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
  WS_OUTLINE void step(Vector x, Vector slope, const double* input) const {
    team.sync();
    for (int i = team.rank(); i < n; i += team.size()) {
      next[i] = input == nullptr ? bias[i] : mul_add(*input_scale, Lane(input[i]), bias[i]);
    }
    if (model.activity) {
      respond(x, outputs, slope);
      team.sync();
      add_product(weights, outputs);
    } else {
      add_product(weights, x);
      respond(next, next, slope);
    }
    if (model.linear) add_product(linear, x);
    assign(x, next);
  }

  WS_INLINE void step(Vector x, const double* input = nullptr) const { step(x, nullptr, input); }

 private:
  // Rows that one thread works on together, to hide latency. A thread keeps the same rows throughout a step.
  static constexpr int rows_together = on_gpu ? 1 : 4;

  template <int Rows>
  WS_INLINE void add_product_rows(const Lane* matrix, const Lane* x, int first) const {
    Pack<Lane, Rows> sum;
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) sum[r] = next[first + r];
    for (int j = 0; j < n; ++j) {
      WS_UNROLL
      for (int r = 0; r < Rows; ++r) sum[r] = mul_add(matrix[j * n + first + r], x[j], sum[r]);
    }
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) next[first + r] = sum[r];
  }

  WS_OUTLINE void add_product(const Lane* matrix, const Lane* x) const {
    int i = team.rank();
    for (; i + rows_together <= n; i += team.size() * rows_together)
      add_product_rows<rows_together>(matrix, x, i);
    if constexpr (rows_together > 1) {
      for (; i < n; ++i) add_product_rows<1>(matrix, x, i);
    }
  }

  WS_OUTLINE void respond(const Lane* u, Lane* value, Lane* slope) const {
    for (int i = team.rank(); i < n; i += team.size()) {
      const Response<Lane> f = activate<true>(model.activations[i], u[i] * gain[i]);
      value[i] = f.value * amplitude[i];
      if (slope == nullptr) continue;
      slope[i] = f.slope * amplitude[i] * gain[i];
      depth[i] = f.depth;
    }
  }
};

}  // namespace weightscape::inline WS_TARGET
